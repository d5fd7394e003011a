"""Helps a person to be understood, and keeps their profile in step with their voice. Nothing here needs a terminal.

advice       how reliable each word is, which sound alike, and what to do next
survey       the distances and the picture behind that advice
practice     a short session of prompts, with feedback and a history
takes        changes to takes and words that leave every command usable
corrections  "that was meant to be X" and "that was nothing"
sounds       what the daemon last heard, word by word
lessons      which spoken commands are safe to learn from
learning     the guarded update that keeps them
learner      the process that does so beside the daemon
"""
