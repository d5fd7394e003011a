"""The one exception that people see."""


class SpecsError(Exception):
    """Something a carer can put right. The message names the cause and the fix, and is shown without a traceback."""
