import pandas as pd


def frame(text):
    """Read votes such as "sax sby": a character each for the task, the worker and the label."""
    return pd.DataFrame(map(tuple, text.split()), columns=["task", "worker", "label"])
