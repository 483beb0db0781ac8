"""Users' files and DataFrames as datasets, lexicons, paradigms and judgements."""
