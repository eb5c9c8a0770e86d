"""Commands say which database they used, and change none when they fail."""

from contextlib import closing

import pytest

from app.core.errors import InputError
from app.db.engine import Database
from app.db.migrate import migrate, revisions, stored_revision

both = pytest.mark.on_both_databases


@pytest.fixture
def database(database_url):
    with closing(Database(database_url)) as opened:
        yield opened


@both
def test_token_says_which_database_it_made_upgraded_or_used(database, command):
    assert f"Made a new database at {database}." in command("token", "first")
    assert f"Used the database at {database}." in command("token", "second")


def test_token_says_that_it_upgraded(database, command, tmp_path):
    migrate(database, revisions()[0])
    assert f"Upgraded and used the database at {database}." in command("token", "first")
    assert len(list(tmp_path.glob("*before-upgrade*"))) == 1


@both
def test_a_failed_reset_neither_makes_nor_upgrades_a_database(database, command, tmp_path):
    with pytest.raises(InputError, match="There is no ElicitLab database at"):
        command("reset-password", "owner@example.org")
    assert (stored_revision(database), list(tmp_path.iterdir())) == (None, [])

    migrate(database, revisions()[0])
    with pytest.raises(InputError, match=r"No account has the address .* The database is "):
        command("reset-password", "owner@example.org")
    assert stored_revision(database) == revisions()[0]
    assert [*tmp_path.glob("*before-upgrade*"), *tmp_path.glob(".*")] == []
