"""`physverify scan`: faults that the text of a program shows. Nothing that it reads is run."""
