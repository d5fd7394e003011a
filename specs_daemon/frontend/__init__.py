"""From samples to frames: mel spectra, cepstra, the silence detector and the learned encoder."""
