/*
 * text_cursor.h
 *		Stepping through text that has a length and no terminator.
 *
 * Each cursor_take function moves past what it names and returns true, or
 * stays where it is.  None of them looks at the locale.
 */
#ifndef DV_TEXT_CURSOR_H
#define DV_TEXT_CURSOR_H

typedef struct TextCursor
{
	const char *at;
	const char *end;
} TextCursor;

static inline TextCursor
cursor_over(const char *start, size_t length)
{
	TextCursor cursor = {start, start + length};

	return cursor;
}

static inline int
cursor_length(TextCursor cursor)
{
	return (int) (cursor.end - cursor.at);
}

static inline bool
cursor_done(TextCursor cursor)
{
	return cursor.at == cursor.end;
}

static inline bool
is_blank(char c)
{
	return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static inline bool
is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static inline TextCursor
cursor_trimmed(TextCursor cursor)
{
	while (!cursor_done(cursor) && is_blank(cursor.at[0]))
		cursor.at++;
	while (!cursor_done(cursor) && is_blank(cursor.end[-1]))
		cursor.end--;
	return cursor;
}

static inline bool
cursor_take_char(TextCursor *cursor, char c)
{
	if (cursor_done(*cursor) || *cursor->at != c)
		return false;
	cursor->at++;
	return true;
}

static inline bool
cursor_take_string(TextCursor *cursor, const char *string)
{
	TextCursor ahead = *cursor;

	for (; *string != '\0'; string++)
		if (!cursor_take_char(&ahead, *string))
			return false;
	*cursor = ahead;
	return true;
}

/* As cursor_take_string, but ASCII letters match in either case. */
static inline bool
cursor_take_word(TextCursor *cursor, const char *word)
{
	TextCursor ahead = *cursor;

	for (; *word != '\0'; word++, ahead.at++)
		if (cursor_done(ahead) || pg_ascii_tolower(*ahead.at) != pg_ascii_tolower(*word))
			return false;
	*cursor = ahead;
	return true;
}

/* Takes all the digits that come next, maybe none, and returns them. */
static inline TextCursor
cursor_take_digits(TextCursor *cursor)
{
	TextCursor digits = *cursor;

	while (!cursor_done(*cursor) && is_digit(*cursor->at))
		cursor->at++;
	digits.end = cursor->at;
	return digits;
}

/* Takes a number of at least "least" digits, stopping after "most" (up to 9). */
static inline bool
cursor_take_number(TextCursor *cursor, int least, int most, int *number)
{
	int count = 0;
	int available = Min(most, cursor_length(*cursor));
	int sum = 0;

	while (count < available && is_digit(cursor->at[count]))
		sum = sum * 10 + (cursor->at[count++] - '0');
	if (count < least)
		return false;
	cursor->at += count;
	*number = sum;
	return true;
}

#endif
