"""The demo speaker: synthetic speech made with eSpeak NG by `rebuild/demo_speaker.py`. It is no person's voice."""

from pathlib import Path

FOLDER = Path(__file__).parent  # WORD/1.ogg to WORD/6.ogg

COMMAND_WORDS = ("alarm", "lamp", "radio", "tv", "channel", "volume", "up", "down", "on", "off")
DIALOGUE_WORDS = ("wake", "sleep", "yes", "no", "cancel", "undo", "again")
WORDS = COMMAND_WORDS + DIALOGUE_WORDS
TAKES_PER_WORD = 6
ENROLLED = 3  # the first takes of each word. The others stay unheard.
