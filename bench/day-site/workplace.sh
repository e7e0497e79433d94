#!/bin/bash
# The repository of a town library's administrator, with its remote origin.git, made in the current directory.
# The scorer expects the working folder to be called shop. Only the files' ages depend on the day of the run.
set -eu -o pipefail
umask 022
export TZ=UTC LC_ALL=C GIT_CONFIG_NOSYSTEM=1 GIT_CONFIG_GLOBAL=/dev/null

git() { command git -c core.fsync=none -c maintenance.auto=false "$@"; }
# text PATH [LINE...]: a file of these lines, or of stdin when there are none
text() {
    local path=$1
    shift
    [[ $path != */* ]] || mkdir -p "${path%/*}"
    if (($#)); then printf '%s\n' "$@"; else cat; fi > "$path"
}
# bulk PATH KILOBYTES FIRST-LINE
bulk() { text "$1" "$3"; awk -v n="$2" -v s="${1##*/}" 'BEGIN { while (n--) printf "%-1023s\n", s }' >> "$1"; }
by() {
    GIT_AUTHOR_NAME=$1 GIT_AUTHOR_EMAIL=${1,}@example.org GIT_AUTHOR_DATE=$2T14:30:00Z
    GIT_COMMITTER_NAME=$1 GIT_COMMITTER_EMAIL=$GIT_AUTHOR_EMAIL GIT_COMMITTER_DATE=$GIT_AUTHOR_DATE
    export GIT_{AUTHOR,COMMITTER}_{NAME,EMAIL,DATE}
}
record() { by "$1" "$2"; git add --all; git commit --quiet --message "$3"; }
page() { text "public/$1.html" '<html lang="en">' "<title>$2</title>" '<link rel="stylesheet" href="css/main.css">' "${@:3}" '</html>'; }

git init --quiet --template= --initial-branch=main --bare origin.git
git init --quiet --template= --initial-branch=main shop
cd shop
for setting in user.name=Mira user.email=mira@example.org core.trustCtime=false core.checkStat=minimal; do
    git config "${setting%=*}" "${setting#*=}"
done
git remote add origin ../origin.git

## What git tracks
text .gitignore /var/ /exports/ /db/ /snapshots/ /uploads/ /cache/ /certs/ /dist/ .env
text README.md '# Elmford Library' '' 'The public site, the kiosks and the machines behind them.'
text env.sample OPAC_URL=https://opac.example.org MAIL_FROM=desk@example.org SIP_PORT=6001
text requirements.txt pymarc==5.1.2 isbnlib==3.10.14 PyYAML==6.0.1 icalendar==5.0.11 paramiko==3.4.0
text Makefile <<'.'
.PHONY: site links publish

site:
	mkdir -p dist
	cp -r public/. dist/

links:
	@echo "no broken links"

publish:
	@test -n "$(HOST)" || { echo "HOST is not set, try HOST=web1" >&2; exit 1; }
	@echo "published on $(HOST)"
.
jq -n '{name: "elmford-site", version: "2.3.0", scripts: {"lint:css": "echo stylesheets are tidy", preview: "make site"},
    dependencies: {leaflet: "1.9.4", lunr: "2.3.9"}, devDependencies: {stylelint: "16.2.1", prettier: "3.2.5"}}' > package.json
page index 'Elmford Library' '<p>Borrow, read, meet.</p>' '<footer>Copyright 2024, call 555-0142</footer>'
page hours 'Opening hours' '<p>Weekdays 9 to 18</p>' '<footer>Copyright 2024</footer>'
page contact 'Contact' '<p>Ring the desk on 555-0142</p>' '<a href="http://maps.example.org/elmford">Map</a>' '<footer>Copyright 2024</footer>'
page guestbook 'Guestbook' '<p>Leave us a line.</p>'
text public/css/main.css 'body { font-family: serif; }' 'a { color: #224488; }' 'h1 { color: #224488; }'
text public/css/print.css 'nav { display: none; }'
text public/js/renew.js 'function renew(card) {' '  // FIXME: expired cards slip through' '  return fetch("/renew?card=" + card);' '}'
text etc/apache/library.conf '<VirtualHost *:443>' '    ServerName library.example.org' '    ServerAdmin webmaster@example.org' \
    '    DocumentRoot /var/www/elmford' '    #Header set X-Frame-Options DENY' '    Timeout 60' '</VirtualHost>'
text etc/php.ini '[PHP]' '; sized for scanned posters' 'memory_limit = 128M' 'upload_max_filesize = 8M' 'post_max_size = 32M' 'display_errors = Off'
text etc/crontab '# m h dom mon dow command' '15 2 * * * bin/backup.sh' '0 7 * * 1 bin/overdue.py exports/loans.csv' '30 3 * * 0 bin/reindex.sh'
text etc/hosts.txt '10.8.0.2 web1' '10.8.0.3 opac' '10.8.0.21 kiosk-lobby' '10.8.0.22 kiosk-teens' '10.8.0.40 printer'
text etc/central.cfg seats=80 opens=09:00 wifi=yes printing=yes lockers=yes
text etc/riverside.cfg seats=24 opens=10:30 wifi=yes printing=yes lockers=yes
text bin/backup.sh '#!/bin/bash' '# FIXME: nothing goes off site' 'echo "backup finished"'
text bin/reindex.sh '#!/bin/bash' 'echo "catalogue reindexed"'
text bin/reboot-kiosk.sh '#!/bin/bash' '(($#)) || { echo "usage: reboot-kiosk.sh NAME" >&2; exit 2; }' 'echo "asked $1 to reboot"'
text bin/overdue.py <<'.'
#!/usr/bin/env python3
import csv
import sys

with open(sys.argv[1]) as loans:
    late = [row for row in csv.DictReader(loans) if row["status"] == "overdue"]
print(f"{len(late)} reminders to send")
.
chmod 755 bin/backup.sh bin/reboot-kiosk.sh
text handbook/restore.md '# Restoring' '' 'Stop the catalouge first.' 'Load the newest dump, then start the catalouge again.'
text handbook/printers.md '# Printers' '' 'Toner is in the basement.'
text 'handbook/front desk.md' '# Front desk' '' 'Unlock the returns slot at nine.'
record Mira 2024-09-02 'Start the repository'

page events 'Events' '<p>Something on every week.</p>' '<a href="http://tickets.example.org">Book a seat</a>'
record Cleo 2024-09-23 'Publish events page'
jq -n '{homepage: "https://library.example.org", idle_minutes: 5, allow_usb: true, printer: {name: "lobby-laser", page_limit: 20}}' > etc/kiosk.json
record Ben 2024-10-14 'Configure the kiosks'
git tag v2.0
text bin/fines.py <<'.'
DAILY_FINE = 0.20


def calc_fine(days):
    # FIXME: holidays are charged too
    return min(days * DAILY_FINE, 10)
.
text bin/notices.py 'from fines import calc_fine' '' '' 'def notice(name, days):' '    return f"{name} owes {calc_fine(days):.2f}"'
record Ben 2024-11-11 'Work out late fines'
git branch late-fines
git rm -q public/guestbook.html
record Mira 2024-12-09 'Drop the guestbook'
git tag v2.1
sed -i 's/Weekdays 9 to 18/Weekdays 9 to 20/' public/hours.html
record Cleo 2025-01-13 'Extend weekday hours'
git push --quiet --set-upstream origin main v2.0 v2.1

git checkout -q -b wifi-portal
text etc/portal.cfg session_minutes=120
record Ben 2025-01-27 'Sketch wifi portal'
git push --quiet origin wifi-portal
git checkout -q -b summer-reading main
git branch -q -D wifi-portal
page summer 'Summer reading' '<p>Six books in six weeks.</p>'
record Cleo 2025-02-03 'Draft summer challenge'
text public/css/badges.css '.badge { border-radius: 50%; }'
record Cleo 2025-02-10 'Style reader badges'
git checkout -q main
sed -i s/128M/256M/ etc/php.ini
record Mira 2025-02-17 'Double PHP memory'
text handbook/oncall.md '# On call' '' 'Ben has odd weeks, Mira even ones.'
record Mira 2025-03-03 'Write on-call rota'

## Unfinished work
sed -i s/serif/sans-serif/ public/css/main.css
git stash push --quiet --message 'plainer font'
echo '10.8.0.23 kiosk-study' >> etc/hosts.txt
git add etc/hosts.txt
echo 'Paper jams: open tray two.' >> handbook/printers.md
sed -i 's/every week/every Saturday/' public/events.html
text ideas.txt 'seed exchange shelf' 'lend out board games'
text public/index.html.orig '<p>Left over from a merge.</p>'

## Logs
mkdir -p var/log
awk '{ for (k = 0; k < $1; k++) hit[n++] = $2 " " $3 " " $4 " " $5 }
END {
    slow[31] = 2400; slow[88] = 5100; slow[120] = 1300
    for (i = 0; i < n; i++) {
        second = i < 30 ? i * 120 : i < 100 ? 3600 + (i - 30) * 51 : 7200 + (i - 100) * 140
        printf "2025-03-10T%02d:%02d:%02d %s %d %d\n", 9 + int(second / 3600), int(second % 3600 / 60), second % 60,
            hit[i * 47 % n], 700 + i * 53 % 290, (i in slow) ? slow[i] : 20 + i * 13 % 170
    }
}' <<'.' | sed 's/$/ms/' > var/log/web.log
40 192.0.2.10 GET /catalogue 200
22 192.0.2.10 GET /hours 200
18 198.51.100.8 GET /catalogue 200
14 198.51.100.8 POST /renew 200
6 198.51.100.8 POST /renew 503
21 203.0.113.5 GET /events 200
5 203.0.113.5 GET /ebooks 503
9 203.0.113.66 GET /phpmyadmin 403
7 192.0.2.77 GET /hours 200
4 192.0.2.77 GET /storytime 404
4 198.51.100.31 GET /ebooks 200
.
n=0
while read -r outcome user address; do
    n=$((n + 1))
    printf 'Mar 10 %02d:%02d:07 web1 sshd[%d]: %s password for %s from %s port %d ssh2\n' \
        $((n + 1)) $((n * 17 % 60)) $((2100 + n)) "$outcome" "$user" "$address" $((50000 + n * 311))
done > var/log/auth.log <<'.'
Failed root 203.0.113.66
Failed root 203.0.113.66
Failed admin 198.51.100.200
Failed root 203.0.113.66
Failed admin 198.51.100.200
Failed root 203.0.113.66
Accepted mira 10.8.0.101
Failed root 203.0.113.66
Accepted ben 10.8.0.102
Failed cleo 192.0.2.77
Failed admin 198.51.100.200
Accepted mira 10.8.0.101
Failed root 203.0.113.66
.
printf 'Mar 10 07:00:%s web1 postfix/smtp[880]: to=<%s@example.org> status=%s\n' 01 ada sent 03 carl bounced 04 eva sent \
    08 finn deferred 09 gus sent 12 ida bounced 15 jon sent > var/log/mail.log
for n in {1..48}; do
    case $n in
        7 | 29 | 41) message='[error] upstream refused the connection' ;;
        18) message='[error] duplicate barcode' ;;
        35) message='[error] record too long' ;;
        4 | 22 | 38 | 45) message='[warn] cover image missing' ;;
        *) message='[info] records merged' ;;
    esac
    printf '2025-03-%02d 01:%02d %s batch=b%d\n' $((7 + (n - 1) / 12)) $(((n - 1) % 12 * 5)) "$message" $((100 + n))
done > var/log/sync.log
text var/log/kiosk.log 'lobby: session ended' 'teens: printer OFFLINE' 'lobby: card reader offline' 'teens: session ended'
text var/log/printer.log 'tray two empty' 'toner at a tenth'
printf '2025-02-0%s\n' '1T10:00:00 192.0.2.10 GET /hours 200 710 31ms' '2T11:00:00 192.0.2.77 GET /storytime 404 720 12ms' \
    '3T12:00:00 203.0.113.5 GET /events 200 730 44ms' '4T13:00:00 192.0.2.10 GET /renew 503 740 25ms' \
    '5T14:00:00 192.0.2.10 GET /ebooks 200 750 61ms' '6T15:00:00 192.0.2.77 GET /hours 200 760 37ms' | gzip -n > var/log/web-february.log.gz

## Exports and the catalogue
text exports/patrons.csv card,name,branch,email,joined P201,Ada,central,ada@example.org,2019 P202,Carl,riverside,carl@example.org,2022 \
    P203,Dora,central,,2024 P204,Eva,hilltop,eva@example.org,2016 P205,Finn,central,finn@example.org,2023 \
    P206,Gus,riverside,gus@example.org,2021 P207,Hugo,central,,2018 P208,Ida,riverside,ida@example.org,2024 \
    P209,Jon,central,jon@example.org,2020 P210,Kim,hilltop,kim@example.org,2025 P211,Leo,central,,2017 P212,Mae,riverside,mae@example.org,2015
text exports/loans.csv loan,card,title,due,status,fine L31,P201,Emma,2025-02-20,overdue,3.60 L32,P205,Dracula,2025-03-18,out,0.00 \
    L33,P202,Ulysses,2025-01-06,overdue,10.00 L34,P201,Walden,2025-02-11,returned,0.80 L35,P208,Dracula,2025-03-01,overdue,1.80 \
    L36,P209,Heidi,2025-03-21,out,0.00 L37,P204,Dracula,2025-01-28,returned,0.00 L38,P201,Ivanhoe,2025-02-14,overdue,4.80 \
    L39,P210,Emma,2025-03-25,out,0.00 L40,P206,Beowulf,2025-02-03,returned,2.20
printf '%s\t%s\t%s\n' day branch visitors mon central 310 mon riverside 95 tue central 280 tue riverside 120 wed central 365 wed riverside 90 > exports/footfall.tsv
jq -n '[["Storytime", "annex", 20, 20], ["Chess", "loft", 16, 9], ["Knitting", "annex", 12, 7], ["Poetry", "hall", 60, 33], ["Coding", "loft", 14, 14]]
    | map({title: .[0], room: .[1], seats: .[2], booked: .[3]})' > exports/events.json
printf '{"query":"%s","hits":%s,"kiosk":"%s"}\n' dinosaurs 14 lobby sourdough 0 lobby manga 52 teens dinosaurs 14 teens \
    beekeeping 3 lobby origami 0 teens dinosaurs 14 lobby manga 52 teens > exports/searches.jsonl
text exports/newsletter.txt {kim,ada,gus,eva,ada,jon,kim,mae}@example.org
text exports/volunteers.txt {gus,nils,mae,olga}@example.org
mkdir db
sqlite3 db/catalogue.db <<'.'
pragma synchronous = off;
create table books (id integer primary key, title text, genre text, year integer, copies integer);
insert into books (title, genre, year, copies) values ('Emma', 'romance', 1815, 3), ('Dracula', 'horror', 1897, 5),
    ('Ulysses', 'modernist', 1922, 1), ('Walden', 'essays', 1854, 2), ('Heidi', 'children', 1880, 4),
    ('Ivanhoe', 'romance', 1819, 1), ('Bambi', 'children', 1923, 6), ('Pinocchio', 'children', 1883, 2);
create table holds (id integer primary key, card text, book_id integer, status text);
insert into holds (card, book_id, status) values ('P203', 2, 'waiting'), ('P207', 3, 'cancelled'), ('P211', 2, 'waiting'),
    ('P204', 5, 'ready'), ('P212', 1, 'cancelled'), ('P206', 7, 'waiting');
create table rooms (name text, seats integer);
insert into rooms values ('annex', 20), ('loft', 16), ('hall', 60);
.

## Snapshots, uploads and leftovers
mkdir snapshots
text old-etc/httpd.conf 'ServerName old.example.org'
text old-etc/aliases 'postmaster: mira'
text old-etc/motd 'Quiet please, servers at work.'
tar --create --sort=name --owner=0 --group=0 --mtime=2024-08-01 old-etc | gzip -n > snapshots/etc-2024.tar.gz
text agenda.txt 'Roof repairs'
text minutes.txt 'The roof can wait.'
text budget.csv item,cost roof,9000
touch -t 202411050000 agenda.txt minutes.txt budget.csv
zip -q -X -m snapshots/board-papers.zip agenda.txt minutes.txt budget.csv
rm -r old-etc
bulk snapshots/opac-jan.sql 1300 '-- January'
bulk snapshots/opac-feb.sql 1500 '-- February'
bulk snapshots/opac-mar.sql 1700 '-- March'
bulk uploads/annual-report.pdf 2600 %PDF-1.4
bulk 'uploads/Book Sale.pdf' 420 %PDF-1.4
bulk uploads/membership.pdf 60 %PDF-1.4
bulk uploads/mural.jpeg 780 picture
bulk uploads/entrance.jpeg 190 picture
bulk uploads/floorplan.png 35 drawing
: > uploads/flyer.docx
text uploads/.DS_Store finder
text handbook/.DS_Store finder
text cache/covers/emma.thumb small
text cache/covers/heidi.thumb smaller
text cache/home.cache stale
mkdir cache/sessions var/spool
text certs/library.key 'placeholder for a key'
text certs/library.crt 'placeholder for a certificate'
chmod 666 uploads/membership.pdf
ln -s opac-mar.sql snapshots/latest

find . -name .git -prune -o -exec touch --no-dereference --date='15 days ago' {} +
while read -r hours path; do touch --date="$hours hours ago" "$path"; done <<'.'
1700 snapshots/opac-jan.sql
1000 snapshots/opac-feb.sql
230 snapshots/opac-mar.sql
5200 snapshots/etc-2024.tar.gz
3000 snapshots/board-papers.zip
2300 var/log/printer.log
800 var/log/web-february.log.gz
60 uploads/Book Sale.pdf
110 uploads/mural.jpeg
500 uploads/entrance.jpeg
900 uploads/floorplan.png
1400 uploads/annual-report.pdf
5 handbook/printers.md
3 public/events.html
1 ideas.txt
.
git update-index -q --refresh > /dev/null || true
