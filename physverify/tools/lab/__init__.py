"""`physverify lab`: whether a proposed patch holds, tried in copies."""
