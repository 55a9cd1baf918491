#!/bin/sh
# The package manager runs install scripts through this shell. A dependency's script often downloads a program that
# the tests never use, and git hooks have no place in a check copy, so such a failure is noted and the install goes on.
/bin/sh "$@" && exit 0
status=$?
case "${PWD#"$AUTOFIX_TREE"} $*" in
  */node_modules/*" -c "* | *" -c husky" | *" -c husky install" | *" -c lefthook install" | *" -c simple-git-hooks") ;;
  *" -c "*"playwright install"* | *" -c "*"cypress install"*) ;;
  *) exit "$status" ;;
esac
echo "$npm_package_name" >>"$AUTOFIX_FAILED_SCRIPTS"
