import time
from itertools import product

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
    "text",
    [
        "Password: swordfish",
        "DB_PASS=swordfish",
        "DB_PASS=魚swordfish",
        'passphrase="a big swordfish"',
    ],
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


COOKIES = [
    "cookie:a=1; sid={}", "Set-Cookie: sid={}; Path=/; HttpOnly", '< set-cookie: sid="{}"',
    "**Cookie:** `sid={}`", 'curl -H "Cookie: a=\\"b\\"; sid={}" example.com',
    "curl -sb sid={} example.com", "curl example.com -b 'a=1; sid={}'", "curl --cookie sid={}",
    'curl --cookie "a=1; sid={}"', '{{"Cookie": "sid={}"}}', '{{\\"cookie\\":\\"sid={}\\"}}',
    "{{'set-cookie': ['sid={}; Secure']}}", "headers['Cookie'] = 'sid={}'",
    'req.setHeader("Cookie", "sid={}")', '{{"name": "Cookie", "value": "sid={}"}}',
    'document.cookie = "sid={}"', "cookies={{'theme': 'dark', 'sid': '{}'}}",
    'cookies=dict(sid="{}")', '"cookies": [{{"name": "a"}}, {{"name": "sid", "value": "{}"}}]',
    '{{\n "name": "sid",\n "value": "{}",\n "httpOnly": true\n}}', 'set_cookie("sid", "{}")',
    "jar.cookies['sid'] = '{}'", "Cookie(name='sid', value='{}')", "<Cookie sid={} for a.test/>",
    "#HttpOnly_.example.com\tTRUE\t/\tFALSE\t0\tsid\t{}", "a.test FALSE /x TRUE 179000 sid {}",
    "Set-Cookie3: sid={}", "PHPSESSID={}", "/shop;jsessionid={}", "connect.sid=s%3A{}",
    "__Host-user={}", "sessionid={}", "_shop_session={}", "user={}; Path=/", "SHOP_COOKIE={}",
]  # fmt: skip
COMMANDS = [
    "psql 'host=db user=me password={}'", "psql postgresql://me:{}@db/shop", "db:5432:shop:me:{}",
    "psql postgresql://db/shop?password={}", "htpasswd -bc .htpasswd me {}",
    "htpasswd -nbB -C 10 me '{}'", "useradd -m -p {} me", "echo 'me:{}' | sudo chpasswd",
    "chpasswd <<< 'me:{}'", "echo {} | sudo -S apt update", "printf '%s\\n' \"{}\"|sudo -k -S id",
    "sudo -S id <<< {}", "echo {} | passwd --stdin me", "echo {} | docker login --password-stdin",
    "zip -rP {} a.zip src", "unzip -P {} a.zip", "7z x -p{} a.7z", "unrar x -p'{}' a.rar",
    "openssl enc -aes-256-cbc -pass pass:{}", "openssl rsa -passin pass:{0} -passout 'pass:{0}'",
    "openssl enc -d -k {}", "openssl passwd -6 {}", "keytool -list -storepass {0} -keypass {0}",
    "smbclient //host/share -U me%{}", "ldapsearch -x -D cn=me -w {} -b dc=a",
    "lftp -u me,{} example.com", "wget --http-password={} example.com", "sqlcmd -S db -U sa -P {}",
    "net use Z: \\\\host\\share {} /user:me", "net use \\\\host\\share /user:me {}",
    "net user me {} /add", "sqlplus me/{}@db", "ssh-keygen -t ed25519 -N '{}'",
    'ConvertTo-SecureString "{}" -AsPlainText', 'bash -c "sshpass -p \\"{}\\" ssh host"',
    "CREATE USER 'me'@'%' IDENTIFIED BY '{}';", "create user me identified with a_b by '{}'",
    "ALTER ROLE me WITH ENCRYPTED PASSWORD '{}'", "alter user me password 'a''{}'",
    "CREATE LOGIN me WITH PASSWORD = N'{}'", "SET PASSWORD = PASSWORD('{}')",
    "machine example.com login me password {}", "machine a\n  login me\n  password {}",
]  # fmt: skip
LABELS = [
    "Passwort: {}", "**Datenbankpasswort:** `{}`", "Contraseña: {}", "Mot de passe\u00a0: {}",
    "SENHA={}", '{{"wachtwoord": "{}"}}', "Пароль: {}", "Hasło (admin): {}", "كلمة المرور: {}",
    "密码：{}", "数据库密码：{}，请保存", "パスワード：「{}」",
    "비밀번호: {}", "password：{}，请保存",
]  # fmt: skip
SENTENCES = [
    "Das Passwort ist {}.", "La contraseña de la base es {}", "Пароль от базы: {}", "密码是{}。",
    "パスワードは{}です", "비밀번호는 {}입니다", "Password for the admin: {}",
    "Clave: {}", "| Passwort | {} |",
]  # fmt: skip


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        *product(COOKIES, [SECRET, "9f3c0a7be41d52c8"]),
        *product(COMMANDS + LABELS, [SECRET, "marmalade", "Tr0ub4dor#3"]),
        *product([*SENTENCES, "  password {}", "ALTER USER me IDENTIFIED BY {};"], ["hunter22"]),
        *product(["Fjalëkalimi: {}", "**Nenosiri:** `{}`."], ["Tr0ub4dor&3", "p@ssw0rd!"]),
    ],
)
def test_cookies_and_passwords_go_and_what_leads_up_to_them_stays(template, secret):
    text = template.format(secret)
    redacted = redact(text)
    assert secret[:5] not in redacted
    assert secret[-5:] not in redacted
    assert redacted[:3] == text[:3]
    assert redact(redacted) == redacted


@pytest.mark.parametrize(
    "text",
    [
        "Cookie: the banner is fixed", "cookie: SameSite=Lax is now set", "curl -b jar.txt a.test",
        'curl -b "sid=$SID" a.test', '{"Cookie": f"sid={value}"}', 'cookies = {"kind": "oatmeal"}',
        'cookie: { sameSite: "strict", domain: "app1.example.com" }', "git checkout -b a=b",
        "session=0b1f6c0e-7a52-4c1d-9d57-3f4e8a2b6c10", "--session=ses_4be91c7d0a3f5e6b7c8d",
        "session_id=4be91c7d0a3f5e6b", "unzip -p a.zip notes.txt", "my-zip builds with make -P x",
        "zip the folder, then grep -P digits", "htpasswd -c .htpasswd me", "ldapsearch -W -b dc=a",
        "echo $PASSWORD | sudo -S id", "echo done | sudo tee log", "echo 1 2 | sum",
        "openssl rsa -passin env:KEY", "net use \\\\host\\share /delete", "net user me /active:no",
        "Each user is identified by 'email'", "The bug identified by review",
        "the password field is hidden", "password reset", "Passwort: wird morgen geändert",
        "Passwort-Reset behoben: 4be91c7", "Das Passwort ist abgelaufen", "密码：已重置",
        "Password hashing is SHA256", "Contraseña: $DB_PASS", "Desenha: rect2",
        "Issue: MyRepo#123", "Mail: Ada99@example.com", "Uses: setup-Node@v4", "提交：4be91c7",
        "Model: **Qwen3-Coder**", "Class: Base64Encoder", "ssh: deploy@host1",
        "Lemma: `headOf!_cons2`", "login(senha=senha)", "heslo = user_input", "Clave: sencillez",
    ],
)  # fmt: skip
def test_so_is_text_that_only_speaks_of_them(text):
    assert redact(text) == text


@pytest.mark.slow
def test_time_grows_in_step_with_the_text():
    def seconds(text):
        start = time.process_time()
        redact(text)
        return time.process_time() - start

    templates = NAMED + COOKIES + COMMANDS + LABELS + SENTENCES
    for opening in {template.replace("{0}", "{}").partition("{}")[0] for template in templates}:
        for unit in (opening, opening.rstrip(), opening[:-2]):
            short = unit * (3000 // len(unit))
            assert seconds(short * 8) < 24 * seconds(short) + 0.05, unit
