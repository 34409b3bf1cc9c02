import pytest

from trimtab.core.redaction import excerpt, redact

SECRET = "Qw7hT2zLp9Xv" * 3
NAMED = [
    "API key: {}", "DB_PASS={}", "AZURE_OPENAI_KEY={}", "**Password**: {}", "**Password:** `{}`",
    "export PGPASSWORD='{}'", '{{"client_secret": "{}"}}', '{{\\"apiKey\\": \\"{}\\"}}',
    "password = {}", "the password is {}", "rotated the API key to {}", "| Token | {} |",
    "<password>{}</password>", "Server=db;Pwd={};", "--password {}", "--api-key={}",
    "curl -s https://example.com -u user:{}", "curl \\\n  --user 'me:{}' example.com",
    "mysql -u root -p{} shop", "sshpass -p {} ssh host", "docker login -u me -p {}",
    "redis-cli -h db -a {}", "gh secret set NAME --body {}", "postgres://me:{}@db/x",
    "X-Api-Key: {}", "Cookie: id={}",
    "//registry.example.com/:_authToken={}", "smtp_pass: {}",
]  # fmt: skip
BY_FORM = [
    "xai-{}", "sk-ant-{}", "ghp_{}", "pplx-{}", "ya29.{}", "12345678:AA{}", "notes-ghp_{}.md",
    "https://hooks.slack.com/services/T0A/B0B/{}", "https://discord.com/api/webhooks/123/{}",
    "https://{}@example.com/a.git", "https://example.com/a?v=1&sig={}", "https://example.com?key={}",
    "Authorization: Bearer {}", "Authorization: Basic {}", "Bearer {}",
    "SECRET_KEY_BASE={}", "aws configure set aws_secret_access_key {}", "new key: {}",
    "-----BEGIN PGP PRIVATE KEY BLOCK-----\n{}",
]  # fmt: skip


@pytest.mark.parametrize("template", NAMED + BY_FORM)
def test_a_credential_is_redacted_once_and_for_all(template):
    redacted = redact(template.format(SECRET))
    assert "Qw7" not in redacted
    assert redact(redacted) == redacted
    assert "Qw7" not in excerpt(template.format(SECRET), template.index("{}") + 6)


@pytest.mark.parametrize("secret", ["hunter22", "Tr0ub4dor&3", "p@ssw0rd!"])
@pytest.mark.parametrize("template", NAMED)
def test_so_is_one_that_a_person_chose(template, secret):
    assert secret not in redact(template.format(secret))


@pytest.mark.parametrize(
    "text", ["Password: swordfish", "DB_PASS=swordfish", 'passphrase="a big swordfish"']
)
def test_a_password_may_be_a_word(text):
    assert "swordfish" not in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "Key: simplicity wins", "Key insight: caching", "Tests pass: 120/120",
        "PASS: test_parse_v2",
        "Token: expired", "API key: rotated yesterday", "Password: reset flow works now",
        "fix(auth): handle bearer authentication", "auth: OAuth2 callback", "max_token=4096",
        "token_count=1500000", "sort_key=created", "GITHUB_TOKEN=$GH_TOKEN", "PWD=/home/me/app",
        'api_key = os.environ["KEY"]', "mkdir -p build && mysql -u root -p shop",
        "secret: missing",
        "docker run -u 1000:1000 -p 80:80 mysql", "git push -u origin a:b", "second pass: 4be91c7d",
        "xai-provider-integration-tests", "ssh://git@example.com:22/a", "monkey: Banana99split",
        "https://example.com:8080/@me", "the token is invalid", "Authorization: required",
    ],
)  # fmt: skip
def test_ordinary_text_is_left_as_it_is(text):
    assert redact(text) == text
