#!/bin/sh
# oclgrind.sh OCLGRIND ARGUMENTS...: fails if Oclgrind reports anything, which by itself it only prints.
exec 3>&1
report=$("$@" 2>&1 >&3)
status=$?
[ -z "$report" ] && exit $status
echo "$report"
exit 1
