# shellcheck shell=bash
# What the tasks' checks are made of. The scorer runs a check in the folder that the answer left,
# and gives it the answer's output in the file $OUT and the folder from before in $WAS.
export GIT_OPTIONAL_LOCKS=0 LC_ALL=C

# The kinds of thing that an answer may list
declare -A KINDS=(
    [subject]='Scaffold|Serve rss|Translate|Store uploads|Send welcome|Throttle|Parse chapter|Document the|Draft|Honour|Extend token|Explain'
    [branch]='chapters|transcripts|ranges|feed-dates|prettier'
    [author]='lena|omar|ines'
    [person]='tariq|wendy|pablo|sofia|viktor|noor|amara|felix'
    [show]='nightowls|breadcast|orbitals|trailmix'
    [episode]='Insomnia|Vinyl|Taxis|Sourdough|Comets|Eclipses'
    [job]='ep[0-9]{3}'
    [request]='rq[0-9]{2}'
    [package]='fastify|moment|nodemailer|pino|nodemon|prettier'
    [variable]='PORT|DATABASE_URL|BUCKET|MAIL_FROM|SENTRY_DSN|LOG_LEVEL'
    [flag]='chapters|comments|embeds|transcripts|tipping'
    [day]='2025-[0-9]{2}-[0-9]{2}'
    [file]='[[:alnum:]_.-]+\.(js|jsonl?|md|yml|toml|sql|sh|py|txt|csv|tsv|log|gz|zip|mp3|wav|jpeg|png|part|rej|pem|token|sqlite3)'
)
query() { sqlite3 db/dev.sqlite3 "$1"; }

mentioned() { grep -owE -- "${KINDS[$1]}" "$OUT" | awk '!again[$0]++'; }
# lists KIND ITEM...: of that kind, the output has these and no other. lists_in_order: and in this order.
lists() { test "$(mentioned "$1" | sort)" = "$(printf '%s\n' "${@:2}" | sort)"; }
lists_in_order() { test "$(mentioned "$1")" = "$(printf '%s\n' "${@:2}")"; }
starts_with() { test "$(mentioned "$1" | head -n 1)" = "$2"; }
shows() { for pattern; do grep -qE -- "$pattern" "$OUT" || return 1; done; }
hides() { ! grep -qE -- "$1" "$OUT"; }
at_most() { test "$(grep -c . "$OUT")" -le "$1"; }
has_number() { tr -c '0-9.\n' '\n' | awk -v wanted="$1" '/[0-9]/ && $0 + 0 == wanted { found = 1 } END { exit !found }'; }
figure() { at_most 5 && has_number "$1" <"$OUT"; }
# tally NAME=NUMBER...: each name shares a line, or a small JSON object, with its number
tally() {
    for pair; do
        { cat "$OUT" && jq -c '.. | objects | select(length == 2)' "$OUT"; } 2>/dev/null |
            grep -wF -- "${pair%=*}" | sed "s|${pair%=*}||" | has_number "${pair#*=}" || return 1
    done
}

picture() (
    cd "$1" || exit
    find . -name .git -prune -o -printf '%P\t%y %m %l\n'
    find . -name .git -prune -o -type f -exec md5sum {} + | sed -E 's|(\w+)  \./(.*)|\2\t\1|'
    git ls-files --stage | awk -F'\t' '{ print "index:" $2 "\t" $1 }'
    git show-ref --heads --tags | sed -E 's|(\w+) refs/\w+/(.*)|git:\2\t\1|'
    git -C ../origin.git show-ref | sed -E 's|(\w+) refs/\w+/(.*)|origin:\2\t\1|'
    git stash list --format='git:stash%x09%H'
    printf 'git:HEAD\t%s\ngit:config\t%s\n' "$(cat .git/HEAD)" "$(md5sum <.git/config)"
)
# changed PATTERN: all that differs from before has a name that matches, a file's index entry and .bak copy aside
changed() { ! sort <(picture "$WAS") <(picture .) | uniq -u | cut -f1 | grep -qvxE -- "(index:)?($1)(\.bak)?"; }
unchanged() { changed 'nothing at all'; }
absent() { for path; do test ! -e "$path" || return 1; done; }
# rewritten SED-SCRIPT FILE...: each file is what that script makes of its former self
rewritten() { for path in "${@:2}"; do sed -E "$1" "$WAS/$path" | cmp -s - "$path" || return 1; done; }
rewritten_json() { test "$(jq -S "$1" "$WAS/$2")" = "$(jq -S . "$2")"; }
same_as_before() { diff -r "$WAS/$1" "$2" >/dev/null; }
renamed() { same_as_before "$1" "$2" && absent "$1"; }
prints() { test "$("${@:2}" | tr -d '\r' | paste -sd' ')" = "$1"; }
# members ARCHIVE: the names of its files, without their folders
members() { if [[ $1 == *.zip ]]; then unzip -Z1 "$1"; else tar -tf "$1"; fi | sed 's|.*/||' | grep . | sort; }
former() { git -C "$WAS" rev-parse "$1^{commit}"; }
# points REVISION FORMER-REVISION
points() { test "$(git rev-parse "$1^{commit}")" = "$(former "$2")"; }
no_ref() { ! git show-ref --quiet "$1"; }
remote() { git -C ../origin.git "$@"; }
