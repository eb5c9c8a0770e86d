import pytest
from typer.testing import CliRunner

from app.cli.main import cli


@pytest.fixture
def command(database_url, tmp_path):
    """Runs `elicitlab` on the test's database. Returns all that it printed, or raises its error."""

    def run(*arguments):
        environment = {"ELICITLAB_DATABASE_URL": database_url, "ELICITLAB_DATA_DIR": str(tmp_path)}
        return CliRunner().invoke(cli, [*map(str, arguments)], env=environment, catch_exceptions=False).output

    return run
