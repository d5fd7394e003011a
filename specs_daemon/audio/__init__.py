"""Sound in and out: the microphone, files, cues and effects."""
