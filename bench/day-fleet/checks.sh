# What the checks in tasks.jsonl are made of. They start in the project folder once the answer has run;
# the scorer gives its output in the file $OUT and the folder's earlier state in $WAS.
export GIT_OPTIONAL_LOCKS=0 LC_ALL=C

# Kinds of things that an answer may print
BIKE='BK-\d{3}'
TRIP='\bT2\d\d\b'
REQUEST='\bq[45]\d{3}\b'
EVENT='\bev7\d\d\b'
PAYMENT='\bpay\d\d\b'
CLIENT='\b\d{1,3}(\.\d{1,3}){3}\b'
RIDER='\b(Cal|Dee|Fay|Gus|Hal|Ida|Joe)\b'
STATION='\b(Harbour|Museum|Campus|Market|Zoo)\b'
BRANCH='dock-pins|cheap-nights|ebikes|slow-locks'
SUBJECT='Scaffold|smart locks|Draw docks|after dark|fare table|season passes|Track battery|charging bays|sleepy|Open a station|Fade out'
FILE='[\w.-]+\.(py|js|css|md|txt|jsonl?|yaml|conf|sql|sqlite|sh|log|gz|zip|csv|tsv|jpe?g|png|pdf|dat|tile|key|crt|orig|bin)(?![\w.])'

earlier() { (cd "$WAS"; eval "$*"); }

# ---- The output
shows() { while (($#)); do grep -Piq -e "$1" "$OUT" || return 1; shift; done; }
hides() { while (($#)); do grep -Piq -e "$1" "$OUT" && return 1; shift; done; return 0; }
brief() { [ "$(grep -c '[^[:space:]]' "$OUT")" -le "$1" ]; }
matches() { grep -Pio -e "$1" | awk '{ $0 = tolower($0) } !($0 in met) { met[$0]; print }'; }
wanted() { printf '%s\n' "$@" | tr '[:upper:]' '[:lower:]'; }
# Of the things of KIND ($1), the output has: exactly the rest; the rest in that order; the rest before any other
exactly() { cmp -s <(matches "$1" < "$OUT" | sort) <(wanted "${@:2}" | sort); }
ordered() { cmp -s <(matches "$1" < "$OUT") <(wanted "${@:2}"); }
opens() { cmp -s <(matches "$1" < "$OUT" | sed "$(($# - 1))q") <(wanted "${@:2}"); }
# agrees KIND COMMAND: the same things of that kind as COMMAND finds in the earlier folder
agrees() { exactly "$1" $(earlier "$2" | matches "$1"); }
near() {
    grep -Po '(?<![\w.-])\d+(\.\d+)?' |
        awk -v aim="$1" -v by="${2:-0.004}" '$1 >= aim - by && $1 <= aim + by { hit++ } END { exit hit == 0 }'
}
# figure N [TOLERANCE]: a few lines at most, with that number among them
figure() { brief 4 && near "$@" < "$OUT"; }
# tally LABEL=N...: every label shares a line, or a JSON record, with its number
tally() {
    local entry
    for entry; do
        { jq -c '.. | select(type == "object" and length == 2)' "$OUT" 2> /dev/null; cat "$OUT"; } |
            grep -Fiw -e "${entry%=*}" | near "${entry##*=}" || return 1
    done
}
# commits SUBJECT...: those commits and no others, by subject or by bare hash
commits() {
    exactly "$SUBJECT" "$@" && return
    hides "$SUBJECT" && cmp -s <(wanted "$@" | sort) \
        <(grep -Po '\b[0-9a-f]{7,40}\b' "$OUT" | xargs -r git show -s --format=%s | matches "$SUBJECT" | sort)
}

# ---- Side effects
inventory() {
    local skip=(-path ./.git -prune -o -path './.venv/*' -prune -o)
    find . -mindepth 1 "${skip[@]}" -printf '%P|%M %l\n'
    find . "${skip[@]}" -type f -print0 | xargs -0 md5sum | awk '{ print substr($0, 37) "|" $1 }'
    git ls-files --stage | awk -F'\t' '{ print "index:" $2 "|" $1 }'
    git show-ref --heads --tags | awk '{ sub("refs/(heads|tags)/", "", $2); print "ref:" $2 "|" $1 }'
    git --git-dir=../origin.git show-ref | awk '{ sub("refs/(heads|tags)/", "", $2); print "remote:" $2 "|" $1 }'
    git stash list --format='git:stash|%H'
    echo "git:head|$(cat .git/HEAD)"
    sed 's/^/git:config|/' .git/config
}
# within GLOB...: every change is to one of these. Besides paths (a path covers its index entry and a .bak of it)
# there are index:PATH, ref:NAME, remote:NAME, git:stash, git:head and git:config.
within() {
    local changed allowed
    while read -r changed; do
        for allowed; do
            case $changed in $allowed | index:$allowed | $allowed.bak) continue 2 ;; esac
        done
        return 1
    done < <(comm -3 <(earlier inventory | sort) <(inventory | sort) | tr -d '\t' | cut -d'|' -f1)
}
still() { within; }
gives() { [ "$(eval "$1" | paste -sd' ')" = "$2" ]; }
# mirrors COMMAND EARLIER-COMMAND: the first prints now what the second printed then
mirrors() { cmp -s <(eval "$1") <(earlier "$2"); }
# patched FILE SED-SCRIPT
patched() { sed -E "$2" "$WAS/$1" | cmp -s - "$1"; }
rewritten() { mirrors "jq -S . $1" "jq -S '$2' $1"; }
absent() { while (($#)); do [ -e "$1" ] || [ -L "$1" ] && return 1; shift; done; return 0; }
twin() { diff -r "$WAS/$1" "${2:-$1}" &> /dev/null; }
renamed() { absent "$1" && twin "$1" "$2"; }
db() { sqlite3 -readonly var/fleet.sqlite "$@"; }
# members ARCHIVE: the names of the files in it, without their folders
members() {
    if [[ $1 == *.zip ]]; then zipinfo -1 "$1"; else gzip -t "$1" && tar -tf "$1"; fi | awk -F/ '$NF != "" { print $NF }' | sort
}
# table FILE...: CSV without its optional quotes and carriage returns
table() { cat "$@" 2> /dev/null | tr -d '"\r'; }

# ---- Git
points() { mirrors "git rev-parse '$1^0'" "git rev-parse '$2^0'"; }
unknown() { ! git show-ref --quiet "$1"; }
current() { gives 'git symbolic-ref --short HEAD' "$1"; }
published() { gives "git --git-dir=../origin.git rev-parse '$1^0'" "$(git rev-parse "$1^0")"; }
last_files() { gives 'git diff --name-only HEAD^ HEAD' "$*"; }
last_says() { git log -1 --format=%s | grep -Fiq -e "$1"; }
