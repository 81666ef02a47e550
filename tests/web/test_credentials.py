import stat

import pytest
from typer.testing import CliRunner

from inspector.cli.access import app
from inspector.errors import UnusableError
from inspector.station.web_settings import WebSettings
from inspector.web.credentials import Credentials, Role


@pytest.fixture
def file(tmp_path):
    return tmp_path / "credentials.toml"


@pytest.fixture
def access(file):
    def run(*arguments, typed=None):
        command = ["access", *arguments, "--file", str(file)]
        return CliRunner().invoke(app, command, input=typed, catch_exceptions=False)

    return run


def test_a_password_is_stored_as_a_hash_in_a_private_file(access, file):
    access("add", "Zoë", typed="correct horse\n")
    credentials = Credentials.load(file)
    assert "correct horse" not in file.read_text()
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert credentials.by_password("zoe\u0308 ", "correct horse").role is Role.OPERATOR
    assert credentials.by_password("Zoë", "correct horsE") is None


def test_a_token_is_shown_once_and_fits_only_its_own_account(access, file):
    token = access("add", "mes", "--token").stdout.strip()
    access("add", "screen", "--token")
    credentials = Credentials.load(file)
    assert token not in file.read_text()
    assert credentials.by_token(token).name == "mes"
    assert credentials.by_password("screen", token) is None
    assert credentials.by_password("nobody", token) is None


def test_a_new_secret_keeps_the_role_and_the_access_to_the_file(access, file):
    old = access("add", "mes", "--token", "--role", "viewer").stdout.strip()
    file.chmod(0o640)
    access("add", "MES", "--token")
    assert Credentials.load(file).by_token(old) is None
    assert access("list").stdout == "MES\tviewer\ttoken\n"
    assert stat.S_IMODE(file.stat().st_mode) == 0o640


def test_removing(access):
    access("add", "mes", "--token")
    access("remove", "mes")
    assert access("list").stdout == ""
    with pytest.raises(UnusableError, match="no account 'mes'"):
        access("remove", "mes")


@pytest.mark.parametrize(
    ("name", "typed", "message"),
    [("anna", "short\n", "has 5 characters"), ("a\nb", "long enough!\n", "printable")],
)
def test_bad_accounts_are_refused(access, file, name, typed, message):
    with pytest.raises(UnusableError, match=message):
        access("add", name, typed=typed)
    assert not file.exists()


def test_a_file_from_a_newer_release_is_refused(file):
    file.write_text("version = 2\n")
    with pytest.raises(UnusableError, match="newer release"):
        Credentials.load(file)


def test_by_default_only_this_machine_can_read_and_nobody_can_write():
    assert (WebSettings().host, WebSettings().credentials) == ("127.0.0.1", None)
    with pytest.raises(ValueError, match="protect_reads needs credentials"):
        WebSettings(protect_reads=True)
