# shellcheck shell=bash
# What the tasks' checks are made of. The scorer runs a check in the folder that the answer left,
# and gives it the answer's output in the file $OUT and the folder from before in $WAS.
export GIT_OPTIONAL_LOCKS=0 LC_ALL=C

# The kinds of thing that an answer may list
declare -A KINDS=(
    [subject]='Begin the|Typeset|Launch the|Finish the|Reprice|Enlarge|Write a|Raise the'
    [staff]='greta|idris|maeve'
    [writer]='anouk|bashir|cleo|dmitri'
    [reviewer]='[Hh]ugo|ilse|JONAH|jonah|kiri|lorna'
    [invoice]='INV-[0-9]+'
    [title]='Driftwood|Allotments|Nocturnes|Ferrymen|Pickling|Undertow'
    [town]='Ludlow|Whitby|Totnes|Kendal'
    [source]='[a-z]+(1998|2011|2016|2020)'
    [file]='[[:alnum:]_.-]+\.(md|yaml|tex|bib|ini|sh|py|txt|csv|json|ics|log|tif|png|pdf|PDF|docx|odt|db|xz|zip)'
)
query() { sqlite3 accounts/stock.db "$1"; }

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
    git -C ../nas.git show-ref | sed -E 's|(\w+) refs/\w+/(.*)|nas:\2\t\1|'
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
remote() { git -C ../nas.git "$@"; }
