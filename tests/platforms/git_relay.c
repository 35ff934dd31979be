/* A git.exe for wine, which hands its call to the host's git through files. wine.py answers it.
   The run then needs no git for Windows. wine cannot wait for a Linux program by itself. */
#include <fcntl.h>
#include <io.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

static const char *file(const char *suffix) {
    static char names[2][MAX_PATH], turn;
    char *name = names[turn ^= 1];
    snprintf(name, MAX_PATH, "%s\\%lu.%s", getenv("RELAY_FOLDER"), GetCurrentProcessId(), suffix);
    return name;
}

static void copy(FILE *from, FILE *to) {
    for (int c; (c = fgetc(from)) != EOF;) fputc(c, to);
    fclose(from);
    fclose(to);
}

int main(int count, char **words) {
    char folder[MAX_PATH], *index = getenv("GIT_INDEX_FILE");
    for (int stream = 0; stream < 3; stream++) _setmode(stream, _O_BINARY);
    GetCurrentDirectoryA(MAX_PATH, folder);
    FILE *draft = fopen(file("draft"), "wb");
    fprintf(draft, "%s%c%s", folder, 0, index ? index : "");
    for (int i = 1; i < count; i++) fprintf(draft, "%c%s", 0, words[i]);
    fclose(draft);
    copy(stdin, fopen(file("in"), "wb"));
    rename(file("draft"), file("request"));

    FILE *answer;
    while (!(answer = fopen(file("code"), "rb"))) Sleep(5);
    int code = fgetc(answer);
    fclose(answer);
    remove(file("code"));
    copy(fopen(file("out"), "rb"), stdout);
    copy(fopen(file("err"), "rb"), stderr);
    return code;
}
