# Groups a web log by visitor and site section, in nested dictionaries.
set log [open [lindex $argv 0]]
set visitors [dict create]
while {[gets $log line] >= 0} {
    lassign $line client second request status bytes
    lassign [split $request /?] method section page query
    dict set visitors $client $section $page [list $second $status $bytes [split $query &=]]
}
foreach client [lsort [dict keys $visitors]] {
    puts "$client [lsort -stride 2 [dict get $visitors $client]]"
}
