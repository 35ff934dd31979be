import pytest
from helpers.projects import Project


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def repository(project):
    project.git("init", "--initial-branch", "main")
    return project
