# The vocabulary of the checks. The scorer supplies $OUT (what the answer printed) and $WAS (the folder before it ran).
export GIT_OPTIONAL_LOCKS=0 LC_ALL=C

ADDRESS='\b\d{1,3}(\.\d{1,3}){3}\b'
PAGE='/(catalogue|hours|renew|events|ebooks|phpmyadmin|storytime)\b'
SUBJECT='Start the repo|Publish events|Configure the kiosks|Work out late|Drop the guestbook|Extend weekday|Sketch wifi|Draft summer|Style reader|Double PHP|Write on-call'
READER='\b(ada|carl|dora|eva|finn|gus|hugo|ida|jon|kim|leo|mae|nils|olga)\b'
LOAN='\bL\d\d\b'
BOOK='\b(emma|dracula|ulysses|walden|heidi|ivanhoe|beowulf|bambi|pinocchio)\b'
CLUB='storytime|chess|knitting|poetry|coding'
QUERY='dinosaurs|sourdough|manga|beekeeping|origami'
BATCH='\bb1\d\d\b'

earlier() (cd "$WAS" && eval "$*")
gives() { [[ $(eval "$1") == "$2" ]]; }
# agrees NOW [BEFORE]: one command prints now what the other (or the same) printed before
agrees() { gives "$1" "$(earlier "${2:-$1}")"; }

## The output
shows() { while (($#)); do grep -Piq -e "$1" "$OUT" || return 1; shift; done; }
hides() { ! grep -Piq -e "$(IFS='|'; echo "$*")" "$OUT"; }
brief() { [[ $(grep -c '[^[:space:]]' "$OUT") -le $1 ]]; }
mentions() { grep -Pio -e "$1" "$OUT" | awk '{ $0 = tolower($0) } !($0 in met) { met[$0]; print }'; }
wanted() { shift; printf '%s\n' "$@" | tr '[:upper:]' '[:lower:]'; }
# Of all that PATTERN matches, the output has these: in any order, in this order, or at the top
exactly() { cmp -s <(mentions "$1" | sort) <(wanted "$@" | sort -u); }
ordered() { cmp -s <(mentions "$1") <(wanted "$@"); }
topped() { cmp -s <(mentions "$1" | sed "$(($# - 1))q") <(wanted "$@"); }
filename() { echo "(?<![-.\\w])(?:$(find "$WAS" -name .git -prune -o -type f -printf '\\Q%f\\E|')(*F))(?![-.\\w])"; }
listed() { exactly "$(filename)" "$@"; }
# quotes FILE REGEX: of the lines of FILE, the output has those that match and no others
quotes() { cmp -s <(grep -Fof "$WAS/$1" "$OUT" | sort -u) <(grep -P -e "$2" "$WAS/$1" | sort -u); }
among() { grep -Po '(?<![.\w])\d+(\.\d+)?' | awk -v want="$1" -v room="${2:-0.004}" '$1 >= want - room && $1 <= want + room { n++ } END { exit !n }'; }
figure() { brief 4 && among "$@" < "$OUT"; }
# beside LABEL NUMBER...: on one line, or in one JSON item
beside() {
    (($#)) || return 0
    { cat "$OUT"; jq -c '.. | objects | select(length == 2)' "$OUT" 2> /dev/null; } | grep -Fwi -e "$1" | among "$2" && beside "${@:3}"
}

## The folder
inventory() {
    find . -path ./.git -prune -o ! -name . -printf '%P\t%M %l\n' -type f -exec md5sum {} + | sed -E 's,^([0-9a-f]{32})  \./(.*),\2\t\1,'
    git ls-files --stage | awk -F'\t' '{ print "index:" $2 FS $1 }'
    git show-ref | awk '$2 !~ /remotes/ { print "git:" substr($2, 6) "\t" $1 }'
    git --git-dir=../origin.git show-ref | awk '{ print "origin:" substr($2, 6) "\t" $1 }'
    md5sum .git/HEAD .git/config | awk '{ print "git:" substr($2, 6) "\t" $1 }'
}
# within GLOB...: every difference falls under one of these. A file's glob also covers its index entry and a .bak of it.
within() {
    local name glob allowed
    while read -r name; do
        allowed=
        for glob; do case $name in $glob | index:$glob | $glob.bak) allowed=1 ;; esac; done
        [[ $allowed ]] || return 1
    done < <(comm -3 <(earlier inventory | sort) <(inventory | sort) | sed 's/^\t//' | cut -f1)
}
calm() { within; }
absent() { while (($#)); do ! stat -- "$1" &> /dev/null || return 1; shift; done; }
twin() { diff -r "$WAS/$1" "$2" &> /dev/null; }
went() { twin "$1" "$2" && absent "$1"; }
# rewrote SED FILE...: each file is its old self after this script (spacing aside), and nothing else differs
rewrote() { local file; for file in "${@:2}"; do sed -E "$1" "$WAS/$file" | diff -wB - "$file" > /dev/null || return 1; done; within "${@:2}"; }
rejson() { agrees "jq -cS . $1" "jq -cS '$2' $1" && within "$1"; }
perms() { gives "stat -c %a $1" "$2"; }
query() { gives "sqlite3 db/catalogue.db \"$1\" | xargs" "$2"; }
members() { if [[ $1 == *.zip ]]; then zipinfo -1 "$1"; else tar -tf "$1"; fi | awk -F/ '$NF != "" && $NF != ".DS_Store" { print $NF }' | sort; }
bundles() { cmp -s <(members "$1") <(printf '%s\n' "${@:2}" | sort); }
# made NAME: the content of the new file of this name, wherever it was put, without CSV quoting
made() { find . -name "$1" -type f -exec cat {} + | tr -d '\r"'; }

## Git
points() { agrees "git rev-parse --verify '$1^0'" "git rev-parse --verify '$2^0'"; }
branch() { gives 'git symbolic-ref --short HEAD' "$1"; }
lacks() { ! git show-ref --quiet "$1"; }
indexed() { gives 'git diff --name-only --staged | xargs' "$*"; }
uploaded() { gives "git --git-dir=../origin.git rev-parse --verify $1" "$(git rev-parse "$1")"; }
newest() { gives 'git show -s --format=%s' "$1" && gives 'git diff --name-only HEAD^ HEAD | xargs' "${*:2}"; }
