# Joins the files into one CSV: the file's time, the line's number, then always eight fields.
# Some rows have more or fewer fields than their header; they are cut or padded.
{
    sub(/\r$/, "")
    rest = $0 ","
    time = FILENAME
    gsub(/.*\/|\.csv$/, "", time)
    row = time "," FNR
    if (FNR == 1)
        width = split($0, names, ",")
    for (i = 1; i <= 8; i++) {
        if (i <= width && match(rest, /^("[^"]*"|[^,"])*,/)) {
            row = row "," substr(rest, 1, RLENGTH - 1)
            rest = substr(rest, RLENGTH + 1)
        } else
            row = row ","
    }
    print row
}
