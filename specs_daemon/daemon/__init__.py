"""The pipeline in the real world: a microphone, sockets, and everything that is timed by the wall.

loop       the one thread that joins the rest, and answers the control socket
hearing    drives the pipeline from the microphone, and gives the heartbeat
ears       keeps a microphone open, and knows whether it is alive
loader     reads the configuration and the profile, in a thread, whenever they change
delivery   publishes commands and waits for their acknowledgements
calls      repeats urgent calls until a person ends them
report     tells the user, subscribers and systemd what is happening
lease      lends the microphone's audio to enrolment
memory     the last few sounds
replay     the same pipeline over a file
"""
