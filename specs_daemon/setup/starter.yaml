# SPECS: which words the box listens for, and what they do.
# A line that begins with # is only a note. Delete the # and the space after it to use a setting.
# A running box picks up a saved change by itself. After one, run: specs doctor

# The folder of the person's recordings.
profile: profile

# What can be said. Any words or sounds will do, in any language: choose those that are easy for this person.
# Two words are far harder to set off by accident than one. Record new words with: specs enroll
commands:
  - lamp on
  - lamp off
  # - volume up: {opposite: volume down}   # so that "undo" can take it back
  # - volume down
  # - door open: {confirm: yes}            # asks first; needs "yes" and "no" under "dialogue"
  # - alarm: {urgent: yes}                 # repeats until a person ends it. SPECS is not a certified alarm.

# What each command does. docs/actions.md has recipes for smart plugs, Home Assistant, infrared and relays.
# Until you add some, the box only says what it understood.
actions:
  other commands:
    - say: "{command}"

# The person's own words for steering the box. Each is optional.
# dialogue:
#   wake: wake up
#   sleep: go to sleep
#   yes: yes
#   no: no
#   cancel: cancel
#   undo: undo
#   again: again

# Part of the microphone's name, if it is not the default one. List them with: specs devices
# microphone: USB

# From -3 (strict: fewer false commands) to 3 (keen: fewer missed ones).
# sensitivity: 0

# The most seconds that may pass between a command's words.
# gap: 5

# The box's own sounds. The volume is from 0 to 100.
# cues:
#   volume: 50
#   not_understood: no
