/*
 * A file that we open takes the lowest vacant descriptor number. If another thread named that
 * number in a dup2 meanwhile, its call would fail, or we would read and close its file. So the two
 * sides take turns, each with any number of users.
 *
 * No wait is longer than a fraction of a second, since the other side may have been left behind
 * by a raw fork, or be what a signal handler has interrupted.
 */
#ifndef OS_VACANCIES_H
#define OS_VACANCIES_H

enum vacancy_user { OUR_FILE, PROGRAMS_DUP };

void vacancies_enter(enum vacancy_user user);
void vacancies_leave(enum vacancy_user user);

void vacancies_after_fork_in_child(void);

#endif
