"""The pytest plugin's work. Only a project with specs loads more of it than this file."""

# The names of a test's properties, by which its results also reach xdist's controller.
RESULT, TESTED = "physverify", "physverify_tested"
SHARED_FOLDER = "physverify_folder"
