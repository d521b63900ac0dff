#!/usr/bin/env bash
# Stands in for a coding agent. It does each task from a script, and gets some wrong on purpose.
set -euo pipefail

sleep 0.5 # long enough to see tasks run side by side
mkdir -p stats docs

if [[ $FORGE_ROLE == split ]]; then
  cat >"$FORGE_RESULT_FILE" <<'JSON'
{"first": {"name": "Find the top word", "action": "Print the most frequent word of a file.",
           "files": ["stats/top.sh"], "verify": "test \"$(bash stats/top.sh sample.txt)\" = the"},
 "second": {"name": "Document the top word", "action": "Describe stats/top.sh.", "files": ["docs/top.md"]}}
JSON
  exit
fi

case $FORGE_TASK:$FORGE_ATTEMPT in
1-01:*)
  cat >stats/words.sh <<'SCRIPT'
awk '{ words += NF } END { print words }' "$1"
SCRIPT
  ;;
1-02:1) # misses a last line with no line end
  cat >stats/lines.sh <<'SCRIPT'
wc -l <"$1"
SCRIPT
  ;;
1-02:*)
  cat >stats/lines.sh <<'SCRIPT'
awk 'END { print NR }' "$1"
SCRIPT
  ;;
1-03:* | 1-03a:*) # given both jobs at once, it forgets the page
  cat >stats/top.sh <<'SCRIPT'
tr -s ' ' '\n' <"$1" | sort | uniq -c | sort -rn | awk 'NR == 1 { print $2 }'
SCRIPT
  ;;
1-03b:*)
  echo 'stats/top.sh FILE prints the most frequent word of FILE.' >docs/top.md
  ;;
1-04:*)
  cat >wordstats.sh <<'SCRIPT'
for stat in words lines top; do
  echo "$stat: $(bash "$(dirname "$0")/stats/$stat.sh" "$1")"
done
SCRIPT
  ;;
1-05:*) # the dictionary does not exist, so no attempt can pass
  cat >stats/spelling.sh <<'SCRIPT'
tr -s ' ' '\n' <"$1" | grep -vxFf words.dict
SCRIPT
  ;;
esac
echo "Done. Everything works."
