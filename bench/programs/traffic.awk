# Bytes and distinct visitors of each page of a web log, and each visitor's search terms.
{
    split($4, url, /[?&=]/)
    bytes[url[1]] += $6
    visitors[url[1]][$1]++
    terms[$1] = terms[$1] " " url[3]
}
END {
    PROCINFO["sorted_in"] = "@ind_str_asc"
    for (page in bytes)
        print page, bytes[page], length(visitors[page])
    for (client in terms)
        print client terms[client]
}
