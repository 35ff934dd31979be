"""`physverify hook`: run a project's specs after a coding assistant's edit, or before it stops."""
