"""Small files that need answers, and look-alikes that need none."""

import io

import openpyxl

import recsys

ODD = "wer,was,mal\nu1,a,1\nu1,b,2\nu2,a,3\nu2,c,1\n"
ODD_COLUMNS = {"user": "1", "song": "2", "plays": "3"}
SWAPPED = "song,user,plays\na,u1,1\nb,u1,2\na,u2,3\nc,u2,1\n"
ROWS = [("u1", "a", 1), ("u1", "b", 2), ("u2", "a", 3), ("u2", "c", 1)]
TITLES_FIRST = "a,One,Abba\nb,Two,Blur\nc,Three,Abba\n"
ARTISTS_FIRST = "a,Abba,One\nb,Blur,Two\nc,Abba,Three\n"
NAME_COLUMNS = ["songs:artist=3", "songs:title=2"]


def first_artist(study):
    data = recsys.Run(study).data
    return data.artists[data.song_index("a")]


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for title, text in sheets.items():
        sheet = book.create_sheet(title)
        for line in text.splitlines():
            sheet.append(line.split(","))
    book.save(stream)
    return stream.getvalue()
