"""The daemon's three ZeroMQ sockets: commands, events and control. Nothing here imports numpy.

`client` is what other programs use, `requests` lists what they can ask, and `server` is the daemon's end.
"""
