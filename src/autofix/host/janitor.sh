# Each line of input lists the process groups that autofix is running. The input ends when autofix does.
groups=
while read -r line; do groups=$line; done

for signal in TERM 0 0 0 0 KILL; do
  left=
  for group in $groups; do
    kill -s "$signal" -- "-$group" && left="$left $group"
  done
  groups=$left
  [ -n "$groups" ] || exit 0
  sleep 1
done
