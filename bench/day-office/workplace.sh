#!/bin/bash
# Makes shop/, an office's working folder, and nas.git, its remote.
# All in it is made up. Only the files' ages depend on the day.
# shellcheck disable=SC2016
set -eu
export GIT_CONFIG_GLOBAL=/dev/null GIT_CONFIG_SYSTEM=/dev/null LC_ALL=C TZ=UTC
umask 022

write() { printf '%s\n' "${@:2}" >"$1"; }
record() { # AUTHOR DAY SUBJECT
    export GIT_AUTHOR_DATE="2024-$2T11:00:00+0000" GIT_COMMITTER_DATE="2024-$2T11:00:00+0000"
    git add --all
    git commit --quiet --author "$1 <$1@press.example>" --message "$3"
}
media() { { printf '%b' "$3" && yes "${1##*/}" | head -c "$2K"; } >"$1"; } # FILE KILOBYTES SIGNATURE

git init --quiet --bare --template= --initial-branch master nas.git
git init --quiet --template= --initial-branch master shop
cd shop
cat >>.git/config <<'.'
[core]
	fsync = none
	checkStat = minimal
	trustCtime = false
[maintenance]
	auto = false
[user]
	name = greta
	email = greta@press.example
.
git remote add nas ../nas.git
mkdir -p books/{lighthouse,beekeeping} style website/posts admin/minutes scripts accounts contracts publicity artwork proofs \
    submissions/{unread,declined} scans archive system

write .gitignore /accounts /contracts /publicity /artwork /proofs /submissions /scans /archive /system /out '*~' '*.aux' '.~lock*'
write books/lighthouse/ch01.md '# Arrival' '' 'Edda rowed out before dawn.' 'The harbor was still asleep behind her.'
write books/lighthouse/ch02.md '# Paraffin' '' 'The lamp drank more than Edda had been told.' 'She counted the the cans twice and wrote the number on the wall.' \
    '[QUERY: litres or gallons?]' 'By night the harbor was a row of sparks, and no boat came out of the harbor at all.'
write books/lighthouse/meta.yaml 'title: The Lighthouse Year' 'isbn: 978-1-00000-101-0' 'price: 12.99' 'status: copyedit'
write style/house-style.md '# House style' '' 'Dates: 3 May 2024.' 'Numbers: words up to ten.' 'Hyphens: none in email.' 'Quotes: single.'
write admin/extensions.txt 'greta 201' 'idris 204' 'maeve 207' 'postroom 230'
cat >Makefile <<'.'
.PHONY: catalogue wordcount
catalogue:
	mkdir -p out && grep -h '^title' books/*/meta.yaml > out/catalogue.txt
wordcount:
	@wc -w books/lighthouse/*.md
.
write scripts/backup.sh '#!/bin/bash' 'targets=(books accounts)' 'echo "${#targets[@]} folders copied to the nas"'
write scripts/labels.sh '#!/bin/sh' 'echo "printed ${1:?how many labels?} labels"'
printf '#!/bin/sh\r\necho "reminders sent"\r\n' >scripts/remind.sh
cat >scripts/royalties.py <<'.'
import argparse

parser = argparse.ArgumentParser()
parser.add_argument("--quarter", required=True, choices=["Q1", "Q2", "Q3", "Q4"])
print("statements ready for", parser.parse_args().quarter)
.
chmod +x scripts/{labels,remind}.sh
record greta 05-02 'Begin the autumn list'

write books/beekeeping/main.tex '\documentclass[11pt]{book}' '\usepackage{graphicx}' '\usepackage{microtype}' '\begin{document}' \
    '\chapter{Hives}' 'Face them south \cite{combs1998}.' '\includegraphics{frame.png}' '\chapter{Swarms}' \
    'They leave in May \cite{drones2011}.' '% ask about the photo rights' '\chapter{Honey}' 'Take only the surplus \cite{combs1998}.' '\end{document}'
printf '@%s{%s,\n  title = {%s},\n  year = {%s}\n}\n' book combs1998 'On Combs' 1998 article drones2011 'Counting Drones' 2011 \
    book nectar2020 'Nectar Flows' 2020 article mites2016 'Living with Mites' 2016 >books/beekeeping/refs.bib
write books/beekeeping/meta.yaml 'title: Backyard Beekeeping' 'isbn: 978-1-00000-102-7' 'price: 18.50' 'status: proofs'
record idris 05-23 'Typeset the bee book'

cat >website/site.ini <<'.'
[site]
name = Small Hours Press
contact = orders@press.example
maintenance = off

[shipping]
flat_rate = 3.50
free_over = 40

[newsletter]
weekday = thursday
.
write website/posts/book-fair.md 'title: At the fair' 'draft: false' '' 'Find us at http://fair.example/stand-12 all week.'
write website/posts/open-call.md 'title: Open call' 'draft: true' '' 'Send essays to subs@press.example by June.'
write website/posts/prize.md 'title: Shortlisted' 'draft: true' '' 'See http://prize.example/shortlist for the rest.'
write website/old-prices.txt 'paperbacks 9.99' 'hardbacks 16.00'
record maeve 06-11 'Launch the website'
git tag first-pass

write books/lighthouse/ch03.md '# Gales' '' 'Nothing stayed dry.' '[QUERY: which month is this?]'
write books/lighthouse/ch04.md '# Relief' '' 'In April a sail came for Edda.'
write admin/minutes/2024-06-04.md 'Present: greta, idris' 'ACTION idris: get a reprint quote' 'The kettle is broken.'
write admin/minutes/2024-07-02.md 'Present: greta, maeve' 'ACTION maeve: book the van' 'ACTION idris: chase the indexer'
record greta 07-03 'Finish the draft'
git branch spring-list
sed -i 's/18.50/21.00/' books/beekeeping/meta.yaml
record idris 07-19 'Reprice for paper costs'
git tag second-pass
git push --quiet --set-upstream nas master first-pass

git switch --quiet --create large-print
sed -i 's/11pt/17pt/' books/beekeeping/main.tex
record idris 08-01 'Enlarge the type'
git switch --quiet --create blurbs master
write books/lighthouse/blurb.txt 'One woman, one lamp, one winter.'
record maeve 08-06 'Write a blurb'
git switch --quiet master
sed -i 's/3.50/4.25/' website/site.ini
record maeve 08-14 'Raise the postage'
echo 'She did not look back.' >>books/lighthouse/ch04.md
git stash push --quiet --message 'other ending'
echo 'A gull watched her land.' >>books/lighthouse/ch01.md
echo 'Dashes: spaced.' >>style/house-style.md
rm website/old-prices.txt
write admin/minutes/2024-09-03.md 'Present: greta, idris, maeve' 'ACTION greta: renew the insurance'

cat >accounts/invoices.csv <<'.'
number,bookshop,issued,amount,paid
INV-41,Inkwell,2024-06-03,220.00,yes
INV-42,Dogear,2024-06-18,85.50,no
INV-43,Foxed,2024-07-02,1310.00,yes
INV-44,Inkwell,2024-07-15,96.00,no
INV-45,Margins,2024-07-29,410.25,yes
INV-46,Dogear,2024-08-09,540.00,no
INV-47,Inkwell,2024-08-21,64.00,yes
.
cat >accounts/expenses.csv <<'.'
day;who;category;euros
2024-08-02;idris;travel;74
2024-08-05;maeve;postage;18
2024-08-12;greta;travel;132
2024-08-19;maeve;stationery;9
2024-08-26;maeve;postage;41
.
sqlite3 accounts/stock.db <<'.'
pragma synchronous = off;
create table titles (id integer primary key, name text, genre text, year integer, copies integer);
insert into titles (name, genre, year, copies) values ('Driftwood', 'poetry', 2019, 34), ('Allotments', 'gardening', 2021, 410),
  ('Nocturnes', 'poetry', 2023, 12), ('Ferrymen', 'fiction', 2022, 780), ('Pickling', 'cookery', 2018, 95), ('Undertow', 'fiction', 2024, 1200);
create table returns (title_id integer, bookshop text, quantity integer);
insert into returns values (4, 'Foxed', 20), (2, 'Dogear', 5), (4, 'Inkwell', 8);
.
contract() { write "contracts/$1.txt" "Author: $1" "Royalty: $2%" "Expires: $3" "$4"; }
contract anouk 10 2025-03-31 'Includes audiobook rights.'
contract bashir 12 2027-09-30 'Print only.'
contract cleo 8 2025-11-30 'Includes translation rights.'
contract dmitri 15 2026-06-30 'Audiobook and film rights are included.'
chmod 444 contracts/cleo.txt
chmod 666 contracts/bashir.txt
jq . >publicity/events.json <<<'[
    {"town":"Ludlow","date":"2024-10-05","seats":60,"sold":60,"speakers":["anouk"]},
    {"town":"Whitby","date":"2024-10-19","seats":120,"sold":47,"speakers":["bashir","cleo"]},
    {"town":"Totnes","date":"2024-11-02","seats":40,"sold":40,"speakers":["cleo"]},
    {"town":"Kendal","date":"2024-11-16","seats":80,"sold":22,"speakers":["dmitri"]}]'
write publicity/reviewers.txt Hugo@Gazette.example ilse@weekly.example JONAH@radio.example kiri@weekly.example lorna@gazette.example
write publicity/copies-sent.txt ilse@weekly.example lorna@gazette.example
write publicity/press-release.txt 'FOR RELEASE ON DATE_HERE' '' '' 'A novel of one winter on a rock.' '' 'Review copies on request.'
printf 'Caf\xe9 reading, entr\xe9e libre\n' >publicity/flyer-latin1.txt
{
    echo BEGIN:VCALENDAR
    printf 'BEGIN:VEVENT\nDTSTART:%s\nSUMMARY:%s\nEND:VEVENT\n' 20240916 'Index due' 20240930 'Files to printer' 20241024 'Launch party'
    echo END:VCALENDAR
} >publicity/deadlines.ics

media artwork/lighthouse-cover.tif 1500 'II*\x00'
media artwork/beekeeping-cover.tif 900 'II*\x00'
media artwork/frame.png 40 '\x89PNG\r\n\x1a\n'
media artwork/colophon.png 6 '\x89PNG\r\n\x1a\n'
media proofs/beekeeping-v1.pdf 120 '%PDF-1.4\n'
media proofs/beekeeping-v2.pdf 140 '%PDF-1.4\n'
media proofs/lighthouse-v1.pdf 80 '%PDF-1.4\n'
cp proofs/beekeeping-v2.pdf proofs/beekeeping-final.pdf
media 'submissions/unread/Salt & Ash.docx' 30 PK
media submissions/unread/moths.docx 22 PK
media submissions/unread/tundra.pdf 50 '%PDF-1.4\n'
media submissions/unread/verses.odt 14 PK
media submissions/declined/vampires.docx 26 PK
for n in 1 2 3; do media scans/SCAN00$n.PDF $((n * 7)) '%PDF-1.4\n'; done
media scans/attachment 9 '\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR'
write books/lighthouse/ch02.md~ 'an earlier go at chapter two'
write style/house-style.md~ 'an earlier go at the style'
write books/beekeeping/main.aux '\relax'
write 'accounts/.~lock.invoices.csv#' 'open on the front desk'

printf '2024-09-%s user=%s printer=%s pages=%s %s\n' '02 09:14' greta laser 12 ok '02 11:40' idris colour 240 ok '03 10:05' maeve laser 3 jammed \
    '03 10:09' maeve laser 3 ok '04 15:31' idris colour 180 jammed '04 16:02' greta laser 45 ok '05 08:55' idris laser 6 ok >system/printer.log
printf '%s\n' '01 Sep 02:00 backup complete 812 files' '02 Sep 02:00 backup FAILED nas unreachable' '03 Sep 02:00 backup complete 815 files' \
    '04 Sep 02:00 backup complete 819 files' '05 Sep 02:00 backup FAILED quota exceeded' >system/backup.log
printf '%s\n' '12 Aug 14:10 sent ferrymen.pdf to printworks' '19 Aug 09:45 refused undertow.pdf fonts missing' \
    '20 Aug 10:30 sent undertow.pdf to printworks' | bzip2 >system/ftp-august.log.bz2
write system/crontab '0 2 * * * scripts/backup.sh' '30 8 * * 1 scripts/remind.sh' '0 7 1 * * make catalogue'

mkdir 2023
write 2023/sales.csv title,sold Nocturnes,188 Ferrymen,1420
write 2023/report.txt 'We broke even.'
write 2023/grant.txt 'The arts fund gave 6000.'
tar --create --xz --file archive/year-2023.tar.xz 2023
rm 2023/*
for name in anouk bashir cleo; do write 2023/$name.jpg "a portrait of $name"; done
zip --quiet --junk-paths archive/portraits.zip 2023/*
rm -r 2023

find . -name .git -prune -o -exec touch --date '20 days ago' {} +
touch --date '200 days ago' submissions/unread/moths.docx submissions/declined/vampires.docx
touch --date '130 days ago' submissions/unread/verses.odt
touch --date '30 days ago' proofs/beekeeping-v1.pdf
touch --date '12 days ago' proofs/beekeeping-final.pdf
touch --date '4 days ago' proofs/lighthouse-v1.pdf
touch --date '15 minutes ago' books/lighthouse/ch01.md style/house-style.md
git update-index -q --refresh >/dev/null || true
