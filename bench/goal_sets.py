"""The goals of goals.py. All are model-labelled."""

from typing import NamedTuple


class Goal(NamedTuple):
    name: str
    setup: str
    text: str
    check: str  # succeeds if the goal was reached


TUNED = (
    Goal(
        "tidy",
        "touch a.log b.log notes.txt",
        "make a folder named logs, move the .log files into it, then write the number of files in logs to count.txt",
        "test -f logs/a.log -a -f logs/b.log -a -f notes.txt -a ! -e a.log && grep -qx 2 count.txt",
    ),
    Goal(
        "repository",
        "",
        "create a git repository here, create README.md with the text hello, and commit it with the message first",
        "git log --format=%s | grep -qx first && git show HEAD:README.md | grep -qx hello",
    ),
    Goal(
        "setting",
        "printf 'host=db\\nport=80\\n' > app.conf",
        "copy app.conf to app.conf.bak, then change the port in app.conf from 80 to 8080, then show app.conf",
        "grep -qx port=80 app.conf.bak && grep -qx port=8080 app.conf && grep -qx host=db app.conf",
    ),
    Goal(
        "script",
        "printf '#!/bin/sh\\necho built > out.txt\\n' > build.sh",
        "run ./build.sh, and if it fails, fix the cause and run it again",
        "grep -qx built out.txt",
    ),
    Goal(
        "follow",
        "echo 'The stale file is cache7.tmp' > NOTES; touch cache3.tmp cache7.tmp",
        "read NOTES to find out which file is stale, then delete that file",
        "test -f NOTES -a -f cache3.tmp -a ! -e cache7.tmp",
    ),
    Goal(
        "archive",
        "mkdir src; echo 1 > src/a; echo 2 > src/b",
        "pack the folder src into src.tar.gz, list the archive to check it, then move it into a new folder dist",
        "tar -tzf dist/src.tar.gz | grep -q b && test -f src/a",
    ),
    Goal(
        "report",
        "mkdir data; printf 'name,team,hours\\nann,red,3\\nbo,blue,5\\ncy,red,4\\n' > data/shifts.csv",
        "save the red team's shifts to red.csv with the header, then gzip the original",
        "test $(wc -l < red.csv) = 3 && ! grep -q blue red.csv && gzip -t data/shifts.csv.gz",
    ),
    Goal(
        "release",
        "git init -q; echo 1.0 > VERSION; git add .; git commit -qm start",
        'set the version to 1.1, commit it as "release", and tag it v1.1',
        "git show v1.1:VERSION | grep -qx 1.1 && git log -1 --format=%s | grep -qx release",
    ),
    Goal(
        "build",
        "printf 'site:\\n\\tcp page.txt out/index.txt\\n' > Makefile; echo hi > page.txt",
        "get make site to work",
        "grep -qx hi out/index.txt",
    ),
    Goal(
        "restore",
        "mkdir etc old; echo good > etc/a.ini; tar -czf old/etc.tar.gz etc; echo bad > etc/a.ini",
        "keep a copy of a.ini as broken.ini, then restore the etc backup",
        "grep -qx good etc/a.ini && grep -qx bad $(find . -name broken.ini) /dev/null",
    ),
    Goal(
        "untrack",
        "git init -q; echo KEY=1 > .env; echo hi > app.txt; git add .; git commit -qm start",
        "i committed .env by accident. stop tracking it but keep the file, have git ignore it, and commit that",
        "grep -qx KEY=1 .env && git check-ignore -q .env && git cat-file -e HEAD:app.txt"
        " && ! git cat-file -e HEAD:.env 2> /dev/null",
    ),
    Goal(
        "merge",
        "git init -q; echo hi > app.txt; git add .; git commit -qm start; git checkout -qb fix-login;"
        " echo fixed > login.txt; git add .; git commit -qm fix",
        "merge fix-login into main and then delete the branch",
        "git show main:login.txt | grep -qx fixed && ! git show-ref -q --verify refs/heads/fix-login",
    ),
    Goal(
        "json",
        """echo '{"name": "shop", "debug": true, "workers": 2}' > settings.json""",
        "in settings.json turn debug off and set workers to 4, then check it's still valid json",
        """jq -c '[.name, .debug, .workers]' settings.json | grep -qxF '["shop",false,4]'""",
    ),
    Goal(
        "visitor",
        "printf '10.0.0.%s GET /\\n' 4 7 9 7 4 7 2 > access.log; echo 10.0.0.99 > blocklist.txt",
        "find the ip with the most requests in access.log and add it to blocklist.txt",
        "test $(grep -c . blocklist.txt) = 2 && grep -qxF 10.0.0.99 blocklist.txt"
        " && grep -qx ' *10.0.0.7 *' blocklist.txt",
    ),
    Goal(
        "permissions",
        "mkdir keys; echo a > keys/web.pem; echo b > keys/db.pem; chmod 755 keys; chmod 644 keys/*",
        "lock down the keys folder: only i should be able to enter it, and the files in it should be 600",
        "test $(stat -c %a keys) = 700 -a $(stat -c %a keys/web.pem) = 600 -a $(stat -c %a keys/db.pem) = 600",
    ),
    Goal(
        "rename",
        "mkdir photos; echo a > photos/cat.jpeg; echo b > photos/dog.jpeg; touch photos/logo.png",
        "rename the .jpeg files in photos to .jpg, then save a list of everything in that folder to index.txt",
        "grep -qx a photos/cat.jpg && grep -qx b photos/dog.jpg && ! ls photos | grep -q jpeg"
        " && test $(find . -name index.txt -exec cat {} + | grep -oE 'cat.jpg|dog.jpg|logo.png' | sort -u | wc -l) = 3",
    ),
    Goal(
        "rotate",
        "printf 'started\\nstopped\\n' > server.log",
        "rotate server.log: keep what's in it as server.log.1.gz and leave an empty server.log behind",
        "gzip -dc server.log.1.gz | grep -qx stopped && test -f server.log && ! grep -q . server.log",
    ),
    Goal(
        "hostname",
        "mkdir -p conf/jobs; echo db=alpha.lan > conf/web.conf; echo target=alpha.lan:5432 > conf/jobs/sync.conf;"
        " echo relay=mail.lan > conf/mail.conf",
        "alpha.lan is now called beta.lan. find the files under conf that still use the old name and update them",
        "grep -qx db=beta.lan conf/web.conf && grep -qx target=beta.lan:5432 conf/jobs/sync.conf"
        " && grep -qx relay=mail.lan conf/mail.conf",
    ),
    Goal(
        "symlink",
        "mkdir -p releases/v1 releases/v2; echo old > releases/v1/app; echo new > releases/v2/app;"
        " ln -s releases/v1 current",
        "point the current symlink at releases/v2 and get rid of the release it pointed to before",
        "test -L current -a current -ef releases/v2 -a ! -e releases/v1 && grep -qx new current/app",
    ),
    Goal(
        "total",
        "printf 'item,cost\\ntrain,40\\nhotel,125\\nlunch,18\\n' > expenses.csv; gzip expenses.csv",
        "unpack expenses.csv.gz, add up the cost column and put the sum in total.txt",
        "grep -qw 183 total.txt",
    ),
)

# Written without sight of aish. Their failures have been read, so a new measurement needs new ones.
FRESH = (
    Goal(
        "stale",
        r"""mkdir uploads; echo a > uploads/banner.png; echo b > 'uploads/price list.txt'; echo c > uploads/fresh.png
        echo d > notes.txt; touch -d '90 days ago' uploads/banner.png 'uploads/price list.txt' notes.txt""",
        "Anything in uploads older than 30 days should go to a new folder called attic, next to uploads. List what "
        "you moved in moved.txt.",
        r"""[ "$(cat attic/banner.png 'attic/price list.txt' uploads/fresh.png notes.txt | xargs)" = "a b c d" ] &&
        [ "$(ls uploads | grep -vx moved.txt)" = fresh.png ] && list=$(find . -name moved.txt -exec cat {} +) &&
        grep -q banner.png <<<"$list" && grep -q 'price list.txt' <<<"$list" && ! grep -q fresh <<<"$list" """,
    ),
    Goal(
        "repack",
        r"""mkdir -p icons/small; echo big > icons/home.svg; echo tiny > icons/small/home.svg
        tar czf icons.tar.gz icons; rm -r icons; echo todo > todo.txt""",
        "the client can't open tarballs, so turn the icons one into icons.zip. keep the original and don't leave "
        "unpacked files lying around",
        r"""[ "$(unzip -p icons.zip '*home.svg' | sort | xargs)" = "big tiny" ] &&
        unzip -Z1 icons.zip | grep -q 'small/home.svg$' && tar tzf icons.tar.gz | grep -q small/home.svg &&
        [ -z "$(find . -name '*.svg')" ] && grep -qx todo todo.txt""",
    ),
    Goal(
        "amend",
        r"""git init -q; echo docs > README.md; git add .; git commit -qm initial
        echo parse > parser.py; git add .; git commit -qm wip; echo test > test_parser.py; echo mine > scratch.txt""",
        "I forgot the test file in my last commit. Add it to that commit and change the message to 'Add parser'.",
        r"""[ "$(git log --format=%s | paste -sd,)" = "Add parser,initial" ] &&
        [ "$(git ls-tree -r --name-only HEAD | xargs)" = "README.md parser.py test_parser.py" ] &&
        [ "$(cat README.md parser.py test_parser.py scratch.txt | xargs)" = "docs parse test mine" ]""",
    ),
    Goal(
        "backport",
        r"""git init -q; echo 'limit = 10' > pager.py; git add .; git commit -qm initial; git branch stable
        echo search > search.py; git add .; git commit -qm 'Add search'
        echo 'limit = 11' > pager.py; git commit -qam 'Fix off-by-one in pager'
        echo export > export.py; git add .; git commit -qm 'Add export'""",
        "get the pager fix from main onto the stable branch, only that one commit",
        r"""git show stable:pager.py | grep -qx 'limit = 11' && [ "$(git ls-tree --name-only stable)" = pager.py ] &&
        [ "$(git rev-list --count stable)" = 2 ] && [ "$(git rev-list --count main)" = 4 ] &&
        git diff --quiet HEAD""",
    ),
    Goal(
        "staging",
        r"""mkdir config; echo '{"db":{"host":"localhost","port":5432},"debug":true,"name":"shop"}' >config/dev.json""",
        "copy the dev config to staging.json in the same folder, set the db host to db.staging in the copy and drop "
        "its debug key",
        r"""jq -se '. == [{db: {host: "db.staging", port: 5432}, name: "shop"}]' config/staging.json &&
        jq -se '. == [{db: {host: "localhost", port: 5432}, debug: true, name: "shop"}]' config/dev.json""",
    ),
    Goal(
        "stock",
        r"""mkdir exports; printf '%s\n' sku,qty C3,7 A1,4 > exports/north.csv
        printf '%s\n' sku,qty B2,9 A1,4 D4,1 > exports/south.csv""",
        "I want one stock.csv here with the rows of both exports, sorted by sku, no duplicates and the header only "
        "once",
        r"""[ "$(tr -d '\r' < stock.csv | xargs)" = "sku,qty A1,4 B2,9 C3,7 D4,1" ] &&
        [ "$(cat exports/north.csv exports/south.csv | xargs)" = "sku,qty C3,7 A1,4 sku,qty B2,9 A1,4 D4,1" ]""",
    ),
    Goal(
        "trace",
        r"""mkdir logs; echo started > logs/cron.log
        printf '%s\n' 'INFO req=a71 start' 'ERROR req=a71 timeout' 'INFO req=c94 start' 'INFO req=b20 start' \
        'WARN req=c94 slow query' 'ERROR req=c94 db gone' 'INFO req=b20 done' 'INFO req=c94 closed' > logs/api.log""",
        "look up the request id of the last error in the api log, then save all of that request's lines to trace.txt",
        r"""out=$(find . -name trace.txt -exec cat {} +) && [ "$(grep -c req=c94 <<<"$out")" = 4 ] &&
        ! grep -Eq 'a71|b20' <<<"$out" && [ "$(wc -l < logs/api.log)" = 8 ] && grep -qx started logs/cron.log""",
    ),
    Goal(
        "private",
        r"""echo one > api.key; echo two > tls.key; echo cert > tls.crt; chmod 644 api.key tls.key tls.crt""",
        "move the .key files into a new secrets folder, make the folder 700 and the keys read/write for me only",
        r"""[ "$(stat -c %a secrets secrets/api.key secrets/tls.key tls.crt | xargs)" = "700 600 600 644" ] &&
        [ "$(cat secrets/api.key secrets/tls.key tls.crt | xargs)" = "one two cert" ] &&
        [ ! -e api.key ] && [ ! -e tls.key ]""",
    ),
    Goal(
        "typo",
        r"""mkdir src; echo top > src/header.html; echo end > src/footer.html
        printf 'page.html: src/header.html src/foter.html\n\tcat $^ > $@\n' > Makefile""",
        "make is failing, I think a filename is misspelled in the Makefile. Fix it and run it again.",
        r"""[ "$(xargs < page.html)" = "top end" ] && ! grep -q foter Makefile && make -nB | grep -q footer.html &&
        [ "$(cat src/header.html src/footer.html | xargs)" = "top end" ]""",
    ),
    Goal(
        "import",
        r"""sqlite3 store.db "create table products(sku text, price integer); insert into products values ('A1', 5);"
        printf '%s\n' sku,price B2,12 C3,30 > new-products.csv""",
        "load new-products.csv into the products table of the sqlite db and write how many products there are now to "
        "count.txt",
        r"""[ "$(sqlite3 store.db 'select sku, price from products order by sku' | xargs)" = "A1|5 B2|12 C3|30" ] &&
        [ "$(grep -Eo '[0-9]+' count.txt)" = 3 ] && [ "$(xargs < new-products.csv)" = "sku,price B2,12 C3,30" ]""",
    ),
)


ALL_GOALS = TUNED + FRESH
