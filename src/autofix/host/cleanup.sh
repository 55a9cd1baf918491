# Each line of input lists, quoted, the process groups and the temp folders that autofix has. It ends when autofix does.
held=
while read -r line; do held=$line; done
eval "set -- $held"

groups=
for each; do
  case $each in /*) ;; *) groups="$groups $each" ;; esac
done
for signal in TERM 0 0 0 0 KILL; do
  left=
  for group in $groups; do
    kill -s "$signal" -- "-$group" && left="$left $group"
  done
  groups=$left
  [ -n "$groups" ] || break
  sleep 1
done

for each; do
  case $each in /*) rm -rf "$each" || { chmod -R u+rwx "$each"; rm -rf "$each"; } ;; esac
done
