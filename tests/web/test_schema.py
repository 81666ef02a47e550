"""Generated requests, valid and not, against every route of the OpenAPI description."""

import subprocess
import sys

import pytest

from tests.web.support import judged, store

CHECKS = "not_a_server_error,status_code_conformance,response_schema_conformance"


@pytest.mark.parametrize(
    ("phases", "examples"),
    [
        ("fuzzing", 6),
        pytest.param(
            "coverage,fuzzing,stateful", 100, marks=[pytest.mark.slow, pytest.mark.timeout(1800)]
        ),
    ],
)
def test_no_request_causes_a_server_error(station, url, accounts, tmp_path, phases, examples):
    store(station, judged(good=False))
    run = subprocess.run(
        [
            *(sys.executable, "-m", "schemathesis.cli", "run", f"{url}/openapi.json"),
            *("--header", f"Authorization: Bearer {accounts.tokens['maintainer']}"),
            *("--checks", CHECKS, "--phases", phases, "--max-examples", str(examples)),
            *("--seed", "1", "--generation-database", "none", "--suppress-health-check", "all"),
            *("--request-timeout", "60"),
        ],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    print(run.stdout)
    assert run.returncode == 0, run.stderr
