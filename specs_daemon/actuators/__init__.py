"""The bridge: a process of its own that subscribes to the daemon and carries commands out.

plan        the configuration's `actions` and the sections around them, read and checked
template    `{command}` and secrets inside a text
action      what every target provides; the targets are mqtt, home_assistant, web, programs, gpio and speech
dispatch    order, expiry and retries
journal     what an urgent call has already done, kept across restarts
discovery   the box as a device in Home Assistant
health      whether the daemon hears, and whom to tell when it does not
bridge      the loop that joins these to the daemon
doctor      whether each target can be reached
"""
