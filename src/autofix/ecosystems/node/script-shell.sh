#!/bin/sh
# The package manager runs install scripts through this shell. Some failures need not matter to the tests, so they are
# noted and the install goes on: a dependency's, an untested package's, a git hook installer's, and a failed download.
case "$*" in
  "-c only-allow "* | "-c npx "*"only-allow "*) case "$*" in *[\&\;\|]*) ;; *) exit 0 ;; esac ;; # npm may run them for another manager
esac
hooks='^-c ((npx|pnpm|pnpm exec|yarn|bunx) )?(husky|lefthook|simple-git-hooks|git config|pre-commit install)( [^&;|]*)?$'
offline='ENOTFOUND|EAI_AGAIN|E(NET|HOST)UNREACH|ECONN(REFUSED|RESET)|ETIMEDOUT|fetch failed|Could not resolve host'
offline="$offline|fatal: unable to access|tunneling socket|CONNECT tunnel failed"
log=$(mktemp)
/bin/sh "$@" >"$log" 2>&1
status=$?
cat "$log"
[ "$status" = 0 ] && exit 0
case "${PWD#"$AUTOFIX_TREE"} $*" in
  */node_modules/*" -c "*) ;;
  *" -c "*"playwright install"* | *" -c "*"cypress install"*) ;;
  *)
    case ":$AUTOFIX_UNTESTED:" in
      *":$PWD:"*) ;;
      *) printf '%s\n' "$*" | grep -Eq "$hooks" || grep -Eq "$offline" "$log" || exit "$status" ;;
    esac
    ;;
esac
echo "$npm_package_name" >>"$AUTOFIX_FAILED_SCRIPTS"
