#!/bin/bash
# The backend of a bike rental service, as its developer left it: shop/ (the scorer fixes that name) and the
# remote origin.git. Every run gives the same bytes and commits; only file ages are relative to the clock.
set -eu -o pipefail
umask 022
export TZ=UTC LC_ALL=C GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null

# write FILE [LINE...]: the lines given, or else stdin
write() {
    local file=$1
    shift
    [[ $file != */* ]] || mkdir -p "${file%/*}"
    if (($#)); then printf '%s\n' "$@"; else cat; fi > "$file"
}
# blob FILE KIB MAGIC: a binary file of that size
blob() { printf "$3%s" "$1" | write "$1"; truncate -s "$2K" "$1"; }
git() { command git -c core.fsync=none -c gc.auto=0 -c maintenance.auto=false "$@"; }
record() {
    export GIT_AUTHOR_NAME=$2 GIT_AUTHOR_EMAIL=${2,}@example.org GIT_AUTHOR_DATE="$1 14:30:00 +0000"
    export GIT_COMMITTER_NAME=$2 GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL GIT_COMMITTER_DATE=$GIT_AUTHOR_DATE
    git add .
    git commit --quiet --message "$3"
}

git init --quiet --bare --template= --initial-branch=main origin.git
git init --quiet --template= --initial-branch=main shop
cd shop
git remote add origin ../origin.git
for setting in user.name=Ann user.email=ann@example.org core.trustCtime=false core.checkStat=minimal; do
    git config "${setting%=*}" "${setting#*=}"
done

# ---- Tracked files, commit by commit
write .gitignore /var /exports /snapshots /uploads /cache /certs /reports /dist .venv .env '*.pyc'
write README.md '# Fleet' '' 'Docks, locks and fares for the city bikes.' '' 'Live status: https://bikes.example.org/status'
write CHANGELOG.md '# Changes' '' '- Riders can unlock from the app'
write env.sample DATABASE_URL= SESSION_SALT= MAP_TILES= MAIL_FROM= LOCK_BROKER=
write requirements.txt fastapi==0.110.1 uvicorn==0.29.0 paho-mqtt==2.0.0 httpx sqlalchemy==2.0.29 geopy
write Makefile <<'.'
.PHONY: check assets migrate

check:
	@python3 -m unittest tests.test_pricing 2>&1

assets:
	@mkdir -p dist
	cat dashboard/docks.js dashboard/map.js > dist/dashboard.js

migrate:
	@echo "applied $$(ls migrations | wc -l) migrations to $${STAGE:?set STAGE to dev or live}"
.
write package.json <<'.'
{
  "name": "fleet-dashboard",
  "version": "0.8.0",
  "private": true,
  "scripts": {
    "lint:js": "node --check dashboard/map.js && echo dashboard looks fine",
    "assets": "make assets"
  },
  "dependencies": {
    "leaflet": "^1.9.4",
    "mqtt": "^5.5.0"
  },
  "devDependencies": {
    "prettier": "^3.2.5",
    "vite": "^5.2.8"
  }
}
.
write conf/service.yaml <<'.'
server:
  bind: 127.0.0.1
  port: 7400
  workers: 4
  public_url: https://bikes.example.org
locks:
  retries: 4
  poll_seconds: 20
.
write conf/redis.conf 'port 6380' 'appendonly no' '# maxmemory 256mb' '# loglevel verbose' 'databases 2'
write rental/server.py <<'.'
from rental.stations import nearest_dock

HELP_PAGE = "https://bikes.example.org/help"


def start_trip(rider, position):
    dock = nearest_dock(position)
    return {"rider": rider, "dock": dock}
.
write rental/stations.py <<'.'
DOCKS = {"Harbour": 0.4, "Museum": 2.1}


def nearest_dock(position):
    # HACK: treats the city as a straight line
    return min(DOCKS, key=lambda name: abs(DOCKS[name] - position))
.
write rental/pricing.py 'UNLOCK_FEE = 0.80' '' '' 'def fare(minutes):' '    return UNLOCK_FEE + minutes * 0.10'
write tests/test_pricing.py <<'.'
from unittest import TestCase

from rental.pricing import UNLOCK_FEE, fare


class Fares(TestCase):
    def test_no_ride(self):
        self.assertEqual(fare(0), UNLOCK_FEE)

    def test_longer_costs_more(self):
        self.assertGreater(fare(30), fare(5))
.
write migrations/001_bikes.sql 'CREATE TABLE bikes (tag TEXT PRIMARY KEY, model TEXT, status TEXT, km INTEGER);'
write migrations/002_mechanics.sql 'CREATE TABLE mechanics (name TEXT, depot TEXT);'
record 2025-01-13 Ann 'Scaffold the rental service'

write rental/locks.py <<'.'
import httpx

WAIT_SECONDS = 5


def release(bike):
    # HACK: old locks need the signal twice
    return [httpx.Request("POST", f"/locks/{bike}") for _ in range(2)]
.
write bin/snapshot.sh '#!/bin/bash' 'echo "snapshot of the fleet taken"'
write bin/seed.sh '#!/bin/bash' 'echo "seeded 12 demo bikes"'
write bin/rebalance.sh '#!/bin/bash' '[[ $1 == --station && $2 ]] || { echo "usage: rebalance.sh --station NAME" >&2; exit 2; }' \
    'echo "van sent to $2"'
write bin/mileage.py 'import sqlite3' '' 'db = sqlite3.connect("file:var/fleet.sqlite?mode=ro", uri=True)' \
    'print("fleet mileage:", *db.execute("select sum(km) from bikes").fetchone())'
chmod 755 bin/rebalance.sh
record 2025-01-28 Bob 'Talk to the smart locks'
git tag v0.7.0

write dashboard/map.js 'const ZOOM = 13;' 'function centre(map, dock) {' '  map.setView(dock.position, ZOOM);' '}'
write dashboard/docks.js 'function freeSlots(dock) {' $'\treturn dock.docks - dock.bikes;' '}' \
    'function isFull(dock) {' $'\treturn freeSlots(dock) === 0;' '}'
write dashboard/pins.css '.pin { width: 18px; }'
record 2025-02-11 Eve 'Draw docks on a map'
git branch dock-pins

sed -i '1s/.*/UNLOCK_FEE = 1.00\nNIGHT_RATE = 0.07/' rental/pricing.py
record 2025-03-05 Bob 'Charge less after dark'
git branch cheap-nights

jq -n '{currency: "EUR", deposit: 50, plans: {classic: {per_minute: 0.1, daily_cap: 12}, electric: {per_minute: 0.27, daily_cap: 24}}}' \
    > conf/fares.json
record 2025-03-24 Ann 'Publish the fare table'
git tag -a v0.8.0 -m 'Spring release'

write migrations/003_passes.sql 'CREATE TABLE passes (code TEXT, rider TEXT, valid_until TEXT);'
record 2025-04-09 Bob 'Introduce season passes'
git push --quiet --set-upstream origin main --tags

git checkout --quiet -b ebikes
write rental/battery.py 'LOW_PERCENT = 15'
record 2025-04-15 Eve 'Track battery charge'
write rental/chargers.py 'BAYS = 6'
record 2025-04-17 Eve 'Reserve charging bays'
git checkout --quiet -b slow-locks main
sed -i '/^WAIT/s/5/12/' rental/locks.py
record 2025-04-22 Bob 'Wait longer for sleepy locks'
git push --quiet origin slow-locks
git checkout --quiet main

sed -i 's/"Museum": 2.1/&, "Zoo": 5.6/' rental/stations.py
record 2025-05-02 Ann 'Open a station at the zoo'
echo '.pin.empty { opacity: 0.4; }' >> dashboard/pins.css
record 2025-05-08 Ann 'Fade out empty pins'

# ---- Not committed yet
echo 'GROUP_DISCOUNT = 0.2' >> rental/pricing.py
git stash push --quiet --message 'group discount idea'
echo '- The zoo has a station' >> CHANGELOG.md
sed -i 's/ZOOM = 13/ZOOM = 17/' dashboard/map.js
write migrations/004_helmets.sql 'CREATE TABLE helmets (size TEXT, depot TEXT);'
write rental/server.py.orig 'left over from a merge'
write conf/service.yaml.orig 'server: {}'
write .env DATABASE_URL=sqlite:///var/fleet.sqlite SESSION_SALT=placeholder MAIL_FROM=fleet@example.org

# ---- var: logs and the database
mkdir -p var/log
clients=(192.0.2.{18,18,18,18,77,77} 198.51.100.{9,9,9,62} 203.0.113.33)
routes=('GET /v2/stations'{,,} 'POST /v2/unlock'{,} 'GET /v2/trips' 'POST /v2/return')
for ((n = 1; n <= 170; n++)); do
    client=${clients[n % 11]} route=${routes[n % 7]} code=200
    if [[ $client == 198.51.100.9 ]] && ((n % 3 == 0)); then code=429; fi
    if [[ $route == POST* ]] && ((n % 8 == 0)); then code=503; fi
    if ((n % 37 == 0)); then code=401; fi
    minute=$((n <= 30 ? 360 + (n - 1) * 2 : n <= 70 ? 420 + (n - 31) * 3 / 2 : n <= 140 ? 480 + (n - 71) * 6 / 7 : 540 + (n - 141) * 2))
    printf '2025-05-12T%02d:%02d:00Z %s %s %d %d ms q%d\n' $((minute / 60)) $((minute % 60)) "$client" "$route" $code \
        $((20 + n * 389 % 1777)) $((5000 + n))
done > var/log/gateway.log
for ((n = 1; n <= 43; n++)); do
    printf '2025-05-04T21:%02d:00Z 192.0.2.77 GET /v2/stations 200 %d ms q%d\n' $n $((100 + n)) $((4000 + n))
done | gzip --no-name > var/log/gateway.log.1.gz
for ((n = 1; n <= 60; n++)); do
    case $n in
        14 | 34 | 39 | 54) what='ERROR lock jammed' ;;
        9 | 47) what='ERROR no signal' ;;
        6 | 21 | 28 | 43 | 58) what='WARN battery low' ;;
        *[05]) what='DEBUG heartbeat' ;;
        *) what='INFO released' ;;
    esac
    printf 'May %d %02d:%02d:00 lockd: %s bike=BK-%d ev%d\n' $((n <= 36 ? 11 : 12)) $((5 + (n - 1) % 36 / 2)) $(((n - 1) % 2 * 30)) \
        "$what" $((101 + n % 10)) $((700 + n))
done > var/log/locks.log
write var/log/mailer.log 'receipt sent to cal@example.org' 'relay refused the connection' 'receipt sent to dee@example.org'
write var/log/van.log 'left the depot' 'moved 6 bikes to Harbour'
while read -r id rider cents result; do
    echo "{\"id\":\"$id\",\"rider\":\"$rider\",\"cents\":$cents,\"result\":\"$result\"}"
done > var/log/payments.jsonl <<'.'
pay31 Cal 240 ok
pay32 Dee 860 failed
pay33 Fay 190 ok
pay34 Gus 1130 ok
pay35 Dee 860 ok
pay36 Hal 420 failed
pay37 Cal 310 ok
pay38 Ida 550 failed
.
{
    echo 'PRAGMA synchronous = 0;'
    cat migrations/00[123]*.sql
    cat <<'.'
INSERT INTO bikes VALUES ('BK-101', 'classic', 'available', 1840), ('BK-102', 'electric', 'repair', 3975),
  ('BK-103', 'classic', 'rented', 620), ('BK-104', 'cargo', 'available', 910), ('BK-105', 'classic', 'repair', 5230),
  ('BK-106', 'electric', 'available', 2705), ('BK-107', 'classic', 'available', 4410), ('BK-108', 'electric', 'rented', 85),
  ('BK-109', 'cargo', 'repair', 1390), ('BK-110', 'classic', 'available', 2260);
INSERT INTO mechanics VALUES ('Max', 'north'), ('Pam', 'river');
INSERT INTO passes VALUES ('P1', 'Cal', '2025-09-30'), ('P2', 'Fay', '2025-03-31');
.
} | sqlite3 var/fleet.sqlite

# ---- exports
write exports/trips.csv <<'.'
trip,day,rider,bike,start_station,end_station,minutes,fare
T201,2025-04-27,Cal,BK-101,Harbour,Museum,14,2.40
T202,2025-04-28,Dee,BK-106,Museum,Zoo,76,8.60
T203,2025-04-30,Fay,BK-103,Harbour,Campus,9,1.90
T204,2025-05-01,Gus,BK-104,Campus,Harbour,103,11.30
T205,2025-05-03,Cal,BK-101,Harbour,Market,21,3.10
T206,2025-05-03,Hal,BK-107,Zoo,Museum,32,4.20
T207,2025-05-05,Ida,BK-110,Museum,Harbour,45,5.50
T208,2025-05-06,Cal,BK-108,Harbour,Zoo,64,7.40
T209,2025-05-08,Dee,BK-103,Campus,Market,7,1.70
T210,2025-05-09,Fay,BK-101,Museum,Campus,58,6.80
T211,2025-05-11,Gus,BK-106,Harbour,Harbour,18,2.80
.
write exports/riders.csv <<'.'
name,email,membership,joined
Hal,hal@example.org,monthly,2024-08-19
Cal,cal@example.org,annual,2023-06-02
Ida,ida@example.org,casual,2025-04-30
Fay,fay@example.org,annual,2024-03-15
Dee,dee@example.org,casual,2025-01-07
Gus,gus@example.org,monthly,2024-11-23
Joe,joe@example.org,annual,2025-02-12
.
printf '%s %s %s %s\n' Harbour river 24 11 Museum centre 16 0 Campus north 30 22 Market centre 12 5 Zoo north 10 0 |
    jq -Rn '{stations: [inputs / " " | {name: .[0], zone: .[1], docks: (.[2] | tonumber), bikes: (.[3] | tonumber)}]}' \
        > exports/stations.json
printf '%s\t%s\t%s\n' bike part cost BK-102 motor 210 BK-105 'brake pads' 18 BK-109 chain 26 BK-105 saddle 35 > exports/repairs.tsv
write exports/inventory.txt BK-1{01..10}
write exports/scanned.txt BK-1{06,01,10,04,02,06,09,05,01,07}

# ---- Archives, uploads and odds and ends
mkdir snapshots
write firmware/lock.bin 'lock image 2.3'
write firmware/dock.bin 'dock image 2.3'
write firmware/FLASHING.txt 'Hold the reset pin for ten seconds.'
tar --create --sort=name --numeric-owner --owner=0 --group=0 --mtime=2025-03-01 firmware | gzip --no-name > snapshots/firmware-2.3.tar.gz
for n in 1 2 3; do write "receipt-$n.txt" "Thanks for riding, number $n"; done
touch -t 202504300900 receipt-?.txt
zip -q -X -m snapshots/receipts.zip receipt-?.txt
rm -r firmware
for day in 03-02 04-06 05-04; do write "snapshots/fleet-2025-$day.sql" "-- the fleet on 2025-$day"; done
jpeg='\377\330\377\340'
blob uploads/damage/bent-wheel.jpeg 1450 $jpeg
blob uploads/damage/flat-tyre.jpeg 380 $jpeg
blob uploads/damage/torn-saddle.jpg 720 $jpeg
blob uploads/docks/quay.jpg 95 $jpeg
blob uploads/docks/gate.png 210 '\211PNG\r\n\032\n'
blob 'uploads/claim form.pdf' 1900 '%%PDF-1.4\n'
for month in 2024-11 2024-12 2025-01 2025-02; do write "reports/usage-$month.txt" "Rides counted in $month"; done
write cache/tiles/z13.tile 'map squares'
write cache/routes.dat 'Harbour>Museum'
mkdir cache/thumbs cache/sessions
touch cache/geo.dat cache/tiles/z17.tile
write certs/gateway.key 'placeholder, no key here'
write certs/gateway.crt 'placeholder, no certificate here'
chmod 666 exports/riders.csv var/log/van.log

# ---- Ages
find . -name .git -prune -o -print0 | xargs -0 touch --date='-16 days'
while read -r hours file; do touch --date="-$hours hours" "$file"; done <<'.'
1 dashboard/map.js
2 CHANGELOG.md
3 migrations/004_helmets.sql
70 var/log/gateway.log
80 var/log/locks.log
110 exports/trips.csv
130 exports/stations.json
240 snapshots/fleet-2025-05-04.sql
912 snapshots/fleet-2025-04-06.sql
1752 snapshots/fleet-2025-03-02.sql
1800 snapshots/firmware-2.3.tar.gz
.
git update-index -q --refresh > /dev/null || true
