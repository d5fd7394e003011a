"""From words to commands: the grammar, then sleep and wake, confirmation and the like."""
