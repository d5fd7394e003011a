"""The sample rate and the limits that every layer shares."""

RATE = 16_000  # samples a second, everywhere past the microphone and the file reader

LONGEST_WORD_S = 8.0  # the speech in one take
LONGEST_TAKE_S = 30.0  # one recording, with its silence
MOST_WORDS = 100
MOST_TAKES = 40  # of one word
