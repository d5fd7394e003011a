"""Setting a box up: the demo, the starter configuration, prompts on a terminal, and the doctor."""
