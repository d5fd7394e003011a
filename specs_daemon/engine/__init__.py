"""From frames to words: DTW, the DAG of SVMs, word finding and rejection."""
