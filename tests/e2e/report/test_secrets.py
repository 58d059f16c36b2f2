"""Secrets reach no output, and nothing else is taken for one."""

import json
import tarfile

import pytest

PASSWORD = "hunter22"


@pytest.mark.parametrize("variable", ["CACHE_KEY=cuda", "API_KEY=cuda", "MY_TOKEN=toolchains"])
def test_masking_never_withholds_what_was_derived(fake, step, variable):
    result = step("run", {"stages": "setup", "env": variable})
    root = fake("setup", "--json").json["cuda-path"]
    assert result.exported["CUDA_HOME"] == result.outputs["cuda-path"] == root
    assert (variable.split("=")[0] in result.exported) == variable.startswith("CACHE_KEY")
    assert fake("setup", "--json", "--env", variable).json["env"]["CUDA_HOME"] == root


def test_a_password_in_a_url_under_env_reaches_only_the_build(fake, step, tmp_path):
    summary = tmp_path / "summary"
    inputs = {
        "env": f"PIP_EXTRA_INDEX_URL=https://me:{PASSWORD}@example.invalid/simple",
        "build-command": 'echo "error: $PIP_EXTRA_INDEX_URL" | tee seen; false',
        "gpu": "off",
        "verify-junit": "junit.xml",
    }
    result = step("run", inputs, status=1, GITHUB_STEP_SUMMARY=summary)
    shown = fake("run", "--json", *(f"--{key}={value}" for key, value in inputs.items()), status=1)
    texts = [result.out, result.err, shown.out, shown.err, str(result.exported)]
    texts += [summary.read_text(), (fake.project / "junit.xml").read_text()]
    assert PASSWORD not in "".join(texts)
    assert "me:***@example.invalid" in shown.err
    assert PASSWORD in (fake.project / "seen").read_text()


@pytest.mark.parametrize("scheme", ["", "http:/", "http//", "htp://", "//", "http:"])
def test_a_password_in_a_mistyped_address_is_not_repeated(fake, scheme):
    address = f"{scheme}me:{PASSWORD}@127.0.0.1:1/simple"
    fake.env.update(CUDA_CI_INDEX_URL=None, CUDA_CI_HTTP_RETRIES=0)
    results = [fake("setup", "--json", "--index-url", address, status=None)]
    results.append(fake("setup", "--json", env={"PIP_INDEX_URL": address}, status=None))
    fake.write({"cuda-ci.yml": f"index-url: '{address}'"})
    results.append(fake("setup", "--json", status=None))
    for result in results:
        assert result.status in {2, 3}
        assert PASSWORD not in result.out + result.err


def test_a_bundle_carries_its_config_without_the_secrets(fake, tmp_path):
    config = {
        "env": {"EXTRA": f"https://me:{PASSWORD}@example.invalid", "API_KEY": "k3y-k3y", "A": "b"},
        "cache": {"remote": f"redis://{PASSWORD}@127.0.0.1:1"},
        "build": {"jit": True},
        "verify": {"gpu": "off", "tests": [{"run": "test $A$API_KEY = b", "gpus": 0}]},
    }
    fake.write({"cuda-ci.yml": json.dumps(config)})
    bundle = tmp_path / "b.tar"
    fake("build", "--build-bundle", bundle).says("API_KEY holds a secret")
    with tarfile.open(bundle) as archive:
        assert "project/cuda-ci.yml" in archive.getnames()
    assert not any(word in bundle.read_bytes() for word in (PASSWORD.encode(), b"k3y-k3y"))
    (fake.project / "cuda-ci.yml").unlink()
    fake("verify", "--build-prebuilt", bundle)
