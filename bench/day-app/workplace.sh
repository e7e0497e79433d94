#!/bin/bash
# Makes shop/, the repository of a podcast host written for Node, and origin.git, its remote.
# All in it is made up. Only the files' ages depend on the day.
# shellcheck disable=SC2016
set -eu
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null LC_ALL=C TZ=UTC
umask 022

write() { printf '%s\n' "${@:2}" >"$1"; }
record() { # AUTHOR DAY SUBJECT
    export GIT_AUTHOR_DATE="2025-$2T14:00:00+0000" GIT_COMMITTER_DATE="2025-$2T14:00:00+0000"
    git add --all
    git commit --quiet --author "$1 <$1@podhost.example>" --message "$3"
}
media() { { printf '%b' "$3" && yes "${1##*/}" | head -c "$2K"; } >"$1"; } # FILE KILOBYTES SIGNATURE

git init --quiet --bare --template= --initial-branch main origin.git
git init --quiet --template= --initial-branch main shop
cd shop
cat >>.git/config <<'.'
[core]
	fsync = none
	checkStat = minimal
	trustCtime = false
[maintenance]
	auto = false
[user]
	name = lena
	email = lena@podhost.example
.
git remote add origin ../origin.git
mkdir -p .git/hooks .github/workflows server/{routes,lib} test migrations locales docs/decisions tools config fixtures \
    log db exports uploads/{audio,covers,incoming} releases coverage secrets node_modules/{fastify,pino}

write .gitignore /node_modules /coverage /log /db /exports /uploads /releases /secrets /site .env .env.staging .DS_Store '*.rej'
cat >package.json <<'.'
{
  "name": "podhost",
  "version": "0.8.0",
  "license": "ISC",
  "engines": {
    "node": ">=18"
  },
  "scripts": {
    "test": "node test/duration.test.js",
    "routes": "ls server/routes"
  },
  "dependencies": {
    "fastify": "4.26.2",
    "moment": "2.29.4",
    "nodemailer": "6.9.13",
    "pino": "8.19.0"
  },
  "devDependencies": {
    "nodemon": "3.1.0",
    "prettier": "3.2.5"
  }
}
.
cat >Makefile <<'.'
.PHONY: check site migrate deploy
check:
	@echo 14 checks passed
site:
	mkdir -p site && cp docs/*.md site/
migrate:
	sqlite3 db/dev.sqlite3 < migrations/004_add_reviews.sql
deploy:
	@test -n "$(STAGE)" || { echo 'STAGE is not set, as in STAGE=staging' >&2; exit 1; }
	@echo "rolled out to $(STAGE)"
.
write .nvmrc 18
write Dockerfile 'FROM node:18-alpine' 'WORKDIR /app' 'COPY . .' 'RUN npm ci' 'EXPOSE 4100' 'CMD ["node", "server/index.js"]'
write LICENSE 'ISC License' '' 'Copyright 2024 the podhost authors'
write README.md '# podhost' '' 'Hosts podcasts.' 'Status: https://status.podhost.example' 'Chat: https://chat.podhost.example/dev'
write CHANGELOG.md '# Changes' '' '## 0.10.0' '- Sign-in is throttled' '' '## 0.9.0' '- Uploads go to buckets'
write .env.sample PORT=4100 DATABASE_URL= BUCKET= MAIL_FROM= SENTRY_DSN= LOG_LEVEL=info
workflow() { write ".github/workflows/$1.yml" "name: $1" "on: $2" jobs: '  run:' "    runs-on: $3" '    steps:' '      - uses: actions/checkout@v3' "      - run: $4"; }
workflow ci '[push, pull_request]' ubuntu-22.04 'make check'
workflow publish '[release]' ubuntu-22.04 'npm publish --token ${{ secrets.NPM_TOKEN }}'
workflow nightly '{schedule: [{cron: "40 3 * * *"}]}' ubuntu-20.04 'make deploy STAGE=staging KEY=${{ secrets.STAGING_KEY }}'
write config/app.toml '[server]' 'workers = 4' 'public_url = "https://podhost.example"' '' '[transcode]' 'bitrate = 128' 'threads = 2' \
    '# normalize = true' '' '[mail]' 'sender = "hello@podhost.example"' 'batch = 50'
jq . >config/flags.json <<<'{"chapters":false,"comments":true,"embeds":true,"transcripts":false,"tipping":false}'
write server/index.js 'const app = require("fastify")();' 'const log = require("pino")();' '' 'app.listen({ port: process.env.PORT });'
write server/lib/duration.js 'exports.toSeconds = (text) =>' '  text.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);'
write test/duration.test.js 'const { toSeconds } = require("../server/lib/duration");' '' \
    'require("assert").equal(toSeconds("1:30"), 90);' 'console.log("duration ok");'
write migrations/001_create_shows.sql 'CREATE TABLE shows (id INTEGER PRIMARY KEY, title TEXT, plan TEXT);'
write migrations/002_create_episodes.sql 'CREATE TABLE episodes (id INTEGER PRIMARY KEY, show_id INTEGER, title TEXT, minutes INTEGER, published INTEGER);'
write migrations/003_create_users.sql 'CREATE TABLE users (id INTEGER PRIMARY KEY, name TEXT, email TEXT, verified INTEGER);' \
    'CREATE TABLE sessions (token TEXT, user_id INTEGER);'
write docs/api.md '# API' '' '## Feeds' 'One per show.' '' '## Episodes' 'Paged.' '' '## Errors' 'Always JSON.'
write docs/deploying.md '# Deploying' '' 'Merge to master first.' 'The master branch is always live.'
write docs/decisions/0001-use-sqlite.md '# Use SQLite' 'Status: accepted'
write docs/decisions/0002-own-cdn.md '# Run a CDN' 'Status: rejected'
write docs/decisions/template.md '# Title' 'Status:'
write tools/pre-commit '#!/bin/sh' 'make check'
write tools/warm-cache.sh '#!/bin/sh' 'echo "warmed 4 feeds"'
write tools/purge-cdn.sh '#!/bin/sh' 'echo "purged the cdn"'
write tools/whoami.js 'console.log("bucket is " + process.env.BUCKET);'
cat >tools/backfill.py <<'.'
import argparse

parser = argparse.ArgumentParser(allow_abbrev=False)
parser.add_argument("table", choices=["shows", "episodes"])
parser.add_argument("--dry-run", action="store_true")
options = parser.parse_args()
print("would backfill" if options.dry_run else "backfilled", options.table)
.
chmod +x tools/pre-commit tools/purge-cdn.sh
record lena 01-07 'Scaffold the service'

write server/routes/feeds.js 'const moment = require("moment");' '' 'module.exports = (app) => {' '  app.get("/feeds/:id", renderFeed);' '};'
write server/routes/episodes.js 'const PAGE_SIZE = 20;' '' 'module.exports = (app) => {' '  app.get("/episodes", listEpisodes);' \
    '  debugger;' '  app.post("/episodes", addEpisode);' '};'
write test/feeds.test.js 'it("renders a feed", () => {});' 'it.skip("escapes ampersands", () => {});' 'it("sorts by date", () => {});'
write test/episodes.test.js 'it("pages results", () => {});' 'it.skip("rejects huge files", () => {});'
jq . >fixtures/shows.json <<<'{"shows":[
    {"slug":"nightowls","explicit":true,"tags":["talk","music"],"owner":{"name":"tariq"}},
    {"slug":"breadcast","explicit":false,"tags":["food"],"owner":{"name":"wendy"}},
    {"slug":"orbitals","explicit":false,"tags":["science","talk"],"owner":{"name":"pablo"}},
    {"slug":"trailmix","explicit":true,"tags":["outdoors"],"owner":{"name":"sofia"}}]}'
write fixtures/webhook.json '{"event": "upload.done", "tries": 1}'
record omar 01-21 'Serve rss feeds'
git tag v0.8.0

jq . >locales/en.json <<<'{"play":"Play","pause":"Pause","rewind":"Rewind","share":"Share","subscribe":"Subscribe"}'
jq . >locales/fr.json <<<'{"play":"Lire","pause":"Pause","share":"Partager"}'
jq . >locales/es.json <<<'{"play":"Reproducir","pause":"Pausa","rewind":"Retroceder","share":"Compartir","subscribe":"Suscribirse"}'
record ines 02-04 'Translate the player'
write server/lib/storage.js 'const MAX_UPLOAD_MB = 200;' '' 'exports.save = (file) => {' $'\tif (file.mb > MAX_UPLOAD_MB) throw new Error("too big");' \
    $'\treturn process.env.BUCKET + "/" + file.name;' '};'
sed -i 's/0\.8\.0/0.9.0/' package.json
record omar 02-18 'Store uploads in buckets'
git tag v0.9.0
write server/lib/mailer.js 'const moment = require("moment");' 'const nodemailer = require("nodemailer");' '' 'exports.from = process.env.MAIL_FROM;'
write migrations/004_add_reviews.sql 'CREATE TABLE reviews (show_id INTEGER, stars INTEGER);'
record lena 03-03 'Send welcome mails'
git branch fix/feed-dates
write server/routes/auth.js 'const TOKEN_HOURS = 12;' 'const MAX_ATTEMPTS = 5;' '' 'module.exports = (app) => {' '  app.post("/signin", signIn);' '};'
sed -i 's/0\.9\.0/0.10.0/' package.json
record omar 03-17 'Throttle sign-in attempts'
git tag v0.10.0
git branch chore/prettier

git switch --quiet --create feat/chapters
write server/lib/chapters.js 'exports.parse = (text) => text.split("\n");'
record ines 03-20 'Parse chapter marks'
write docs/chapters.md '# Chapters' 'One mark a line.'
record ines 03-24 'Document the marks'
git switch --quiet --detach main
write docs/transcripts.md '# Transcripts'
record ines 03-26 'Draft transcripts'
git push --quiet --tags origin HEAD:refs/heads/feat/transcripts
git switch --quiet --create hotfix/ranges main
write server/lib/ranges.js 'exports.start = (header) => Number(header.match(/\d+/));'
record omar 03-28 'Honour range headers'
git switch --quiet main
git push --quiet --set-upstream origin main feat/chapters fix/feed-dates
sed -i 's/= 12/= 72/' server/routes/auth.js
record lena 04-01 'Extend token lifetime'
echo 'To roll back, deploy the previous tag.' >>docs/deploying.md
record lena 04-08 'Explain the rollback'

sed -i 's/= 20/= 100/' server/routes/episodes.js
git stash push --quiet --message 'bigger pages'
echo 'exports.retries = 3;' >>server/lib/mailer.js
git stash push --quiet --message 'mail retries'
echo '- Feeds are cached' >>CHANGELOG.md
git add CHANGELOG.md
echo 'const CACHE_SECONDS = 300;' >>server/routes/feeds.js
echo 'A 429 means slow down.' >>docs/api.md
write server/lib/cache.js 'module.exports = new Map();'
write ideas.txt 'sleep timer' 'bulk import' 'private feeds'

write .env PORT=4100 DATABASE_URL=sqlite:db/dev.sqlite3 BUCKET=podhost-dev LOG_LEVEL=info
write .env.staging PORT=4100 DATABASE_URL=sqlite:/srv/staging.sqlite3 BUCKET=podhost-staging LOG_LEVEL=info
write secrets/signing.pem 'a stand-in for a key'
write secrets/webhook.token 'a stand-in for a token'
write node_modules/fastify/package.json '{"name": "fastify", "version": "4.26.2"}'
write node_modules/pino/package.json '{"name": "pino", "version": "8.17.1"}'
write coverage/summary.txt 'file percent' 'duration.js 100' 'feeds.js 82' 'episodes.js 64' 'auth.js 45' 'mailer.js 8' 'storage.js 91'
for folder in . docs uploads/covers; do write $folder/.DS_Store "view of $folder"; done
write server/routes/auth.js.rej 'a patch left this'

routes=(/feeds /episodes /feeds /signin /feeds /upload)
for n in {10..45}; do
    route=${routes[n % 6]} status=200 ms=$((n * n % 53 * 4 + n))
    [[ $route != /upload ]] || ms=$((900 + n * 31 % 17 * 70))
    case $n in 15 | 21 | 39) status=401 ;; 23 | 35) status=503 ;; 28) status=500 ;; esac
    echo "{\"id\":\"rq$n\",\"time\":\"2025-04-14T08:$n:00Z\",\"route\":\"$route\",\"status\":$status,\"ms\":$ms}"
done >log/requests.jsonl
cat >log/transcode.log <<'.'
2025-04-13 22:10:04 ep201 started
2025-04-13 22:10:46 ep201 finished in 42 s
2025-04-13 23:31:00 ep202 started
2025-04-13 23:31:02 ep202 failed: unsupported codec
2025-04-14 06:02:11 ep203 started
2025-04-14 06:04:21 ep203 finished in 130 s
2025-04-14 07:15:40 ep204 started
2025-04-14 07:15:58 ep204 finished in 18 s
2025-04-14 08:44:09 ep205 started
2025-04-14 08:44:30 ep205 failed: truncated input
2025-04-14 09:20:00 ep206 started
2025-04-14 09:21:10 ep206 finished in 70 s
.
echo '2025-04-06 10:00:09 ep187 failed: no audio stream' | gzip --no-name >log/transcode.log.1.gz
echo '2025-03-30 16:20:33 ep164 finished in 55 s' | gzip --no-name >log/transcode.log.2.gz
printf 'Apr 14 10:%s mailer to=%s status=%s\n' 01 tariq@inbox.example sent 04 wendy@oldmail.example bounced 09 pablo@inbox.example sent \
    15 sofia@campus.example deferred 22 wendy@oldmail.example bounced 30 viktor@oldmail.example bounced 41 noor@inbox.example sent >log/mail.log
write log/crash.log 'listening on 4100' 'feed cache is cold' 'TypeError: feed.items is not iterable' '    at renderFeed (feeds.js:31)' \
    '    at dispatch (router.js:88)' '    at onRequest (server.js:12)' 'restarting' 'listening on 4100'
write log/build.log 'step 1 install' 'npm warn deprecated inflight@1.0.6' 'npm warn deprecated glob@7.2.3' 'step 2 check' \
    'WARN bundle is large' 'step 3 image' 'done in 94 s'

cat >exports/downloads.csv <<'.'
date,show,app,country,downloads
2025-03-29,nightowls,Overcast,CA,120
2025-03-30,breadcast,Spotify,IE,45
2025-03-31,orbitals,Spotify,CA,310
2025-04-01,nightowls,Castro,NZ,95
2025-04-02,trailmix,Overcast,NZ,8
2025-04-03,orbitals,Overcast,IE,1020
2025-04-04,breadcast,Spotify,CA,60
2025-04-05,nightowls,Spotify,IE,205
.
tr ' ' '\t' >exports/payouts.tsv <<'.'
owner month amount state
tariq march 84.50 sent
wendy march 19.00 held
pablo march 240.25 sent
sofia march 6.75 held
.
write exports/waitlist.txt viktor@oldmail.example amara@campus.example noor@inbox.example amara@campus.example felix@inbox.example
cat migrations/00[123]* - <<'.' | sqlite3 -cmd 'pragma synchronous = off' db/dev.sqlite3
insert into shows values (1, 'nightowls', 'paid'), (2, 'breadcast', 'trial'), (3, 'orbitals', 'paid'), (4, 'trailmix', 'trial');
insert into episodes values (1, 1, 'Insomnia', 62, 1), (2, 1, 'Vinyl', 48, 1), (3, 1, 'Taxis', 35, 0), (4, 2, 'Sourdough', 27, 1),
  (5, 3, 'Comets', 104, 1), (6, 3, 'Eclipses', 54, 0);
insert into users values (1, 'tariq', 'tariq@inbox.example', 1), (2, 'wendy', 'wendy@oldmail.example', 0), (3, 'pablo', 'pablo@inbox.example', 1),
  (4, 'sofia', 'sofia@campus.example', 1), (5, 'viktor', 'viktor@oldmail.example', 0);
insert into sessions values ('a1', 1), ('b2', 3), ('c3', 3);
.

media uploads/audio/insomnia.mp3 420 ID3
media uploads/audio/vinyl.mp3 260 ID3
media 'uploads/audio/sourdough final.mp3' 90 ID3
media uploads/audio/comets.wav 1300 RIFF
media uploads/audio/taxis.wav 610 RIFF
media uploads/covers/owl.jpeg 30 '\xff\xd8\xff\xe0'
media uploads/covers/loaf.jpeg 18 '\xff\xd8\xff\xe0'
media uploads/covers/planet.png 44 '\x89PNG\r\n\x1a\n'
media uploads/incoming/eclipses.mp3.part 12 ID3
media uploads/incoming/trailer.mp3 20 ID3
touch uploads/incoming/{teaser,bonus}.mp3
for version in 0.8.0 0.9.0 0.10.0; do git archive --output releases/podhost-$version.tar.gz v$version server package.json; done
(cd releases && sha256sum ./*.tar.gz >SHA256SUMS && ln -s podhost-0.9.0.tar.gz latest)
zip --quiet --junk-paths exports/press-kit.zip uploads/covers/{owl.jpeg,planet.png} README.md

find . -name .git -prune -o -exec touch --no-dereference --date '16 days ago' {} +
touch --date '80 days ago' releases/*0.8.0* uploads/audio/insomnia.mp3
touch --date '50 days ago' releases/*0.9.0*
touch --date '2 days ago' uploads/audio/taxis.wav
touch --date '5 days ago' uploads/incoming/trailer.mp3 log/mail.log
touch --date '40 minutes ago' log/crash.log server/routes/feeds.js server/lib/cache.js
git update-index -q --refresh || true
