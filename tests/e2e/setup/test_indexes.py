"""The places that pip's and uv's settings name."""

import pytest
from support.fakes import Index, company_mirror
from support.harness import write


@pytest.fixture
def plain(fake, index):
    """The usual index has 13.0.2, and only pip's variable names it."""
    fake.env.update(CUDA_CI_INDEX_URL=None, PIP_INDEX_URL=index.url)
    return fake


def release_of(ci, **env):
    return ci("setup", "--json", env=env).json["cuda-version"]


def wheelhouse(folder, index):
    folder.mkdir()
    for name, data in index.server.files.items():
        if name.endswith(".whl"):
            (folder / name.rpartition("/")[2]).write_bytes(data)
    return folder


@pytest.mark.parametrize(
    ("variables", "files"),
    [
        ({"PIP_EXTRA_INDEX_URL": "{empty} {url}"}, {}),
        ({"UV_INDEX": "company={url}"}, {}),
        ({"UV_EXTRA_INDEX_URL": "{url}"}, {}),
        (
            {},
            {
                "home/.config/pip/pip.conf": "\ufeff[global]\r\nextra-index-url =\r\n  {empty}\r\n  {url}\r\n"
            },
        ),
        ({}, {"project/uv.toml": "[[index]]\nname = 'company'\nurl = '{url}'\n"}),
        ({}, {"uv.toml": "[pip]\nextra-index-url = ['{url}']\n"}),
        (
            {"PIP_INDEX_URL": ""},
            {"home/.config/uv/uv.toml": "[[index]]\nurl = '{url}'\ndefault = true\n"},
        ),
    ],
)
def test_the_first_index_with_a_name_owns_it(plain, index, serve, tmp_path, variables, files):
    index.release("13.1.0")
    places = {"url": Index(serve()).release("13.0.1").url, "empty": serve().url}
    write(tmp_path, {name: text.format(**places) for name, text in files.items()})
    assert (
        release_of(plain, **{name: text.format(**places) for name, text in variables.items()})
        == "13.0.1"
    )
    assert not index.server.asked_for("nvcc")


def test_an_explicit_index_serves_nothing_and_index_url_stands_alone(plain, index, serve):
    other = Index(serve()).release("13.1.0")
    plain.write({"uv.toml": f"[[index]]\nurl = '{other.url}'\nexplicit = true\n"})
    assert (
        release_of(plain)
        == release_of(plain, UV_INDEX=other.url, CUDA_CI_INDEX_URL=index.url)
        == "13.0.2"
    )


@pytest.mark.parametrize(
    ("variable", "release"),
    [
        ("PIP_INDEX_URL={url}", "13.1.0"),
        ("PIP_EXTRA_INDEX_URL={url}", "13.0.2"),
        ("UV_INDEX={url}", "13.0.2"),
        ("PIP_NO_INDEX=1", "13.0.2"),
    ],
)
def test_env_names_the_main_index_and_the_rest_is_the_builds(plain, serve, variable, release):
    other = Index(serve()).release("13.1.0")
    assert release_of(plain, CUDA_CI_ENV=variable.format(url=other.url)) == release


def test_a_refusal_never_leads_on_to_the_next_index_and_uvs_login_is_sent(plain, index, serve):
    private = Index(serve()).release("13.0.1")
    private.server.hook = lambda request: (
        not request.headers["Authorization"] and request.answer(403)
    )
    plain.env["UV_INDEX"] = f"our-own={private.url}"
    plain("setup", status=3).says("HTTP 403")
    assert not index.server.requests
    result = plain(
        "setup", env={"UV_INDEX_OUR_OWN_USERNAME": "me", "UV_INDEX_OUR_OWN_PASSWORD": "s3/cret"}
    )
    assert "cret" not in result.says("13.0.1").err


def test_an_air_gapped_runner_is_served_from_its_wheels(plain, index, serve, tmp_path):
    folder = wheelhouse(tmp_path / "wheels", Index(serve()).release("13.0.1"))
    plain("setup", env={"PIP_NO_INDEX": "true"}, status=2).says("no-index", "PIP_FIND_LINKS")
    assert release_of(plain, PIP_NO_INDEX="1", PIP_FIND_LINKS=folder) == "13.0.1"
    plain.write({"uv.toml": "no-index = true\nfind-links = ['../wheels']\n"})
    assert (release_of(plain), index.server.requests) == ("13.0.1", [])
    (plain.project / "uv.toml").unlink()
    # As for pip, links add to an index, and do without one that is out of reach.
    assert release_of(plain, UV_FIND_LINKS=folder) == "13.0.2"
    index.server.hook = lambda request: request.answer(502)
    assert release_of(plain, PIP_FIND_LINKS=folder, CUDA_CI_HTTP_RETRIES=0) == "13.0.1"


def test_pips_certificate_and_netrc_are_used(plain, serve):
    mirror = company_mirror(serve, plain.env["HOME"])
    release_of(plain, PIP_INDEX_URL=None, PIP_CERT=None, SSL_CERT_FILE=None)
    assert mirror.server.asked_for("/files/")


def test_a_malformed_uv_toml_is_named(plain):
    plain.write({"uv.toml": "no-index = true\n[[index]\n"})
    plain("setup", status=2).says("uv.toml:2")
