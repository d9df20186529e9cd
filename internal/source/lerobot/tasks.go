package lerobot

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"framefs/internal/dataset"
)

// taskTexts gives the tasks of a dataset by their task_index.
type taskTexts map[float64]string

func (t taskTexts) bytes() int {
	n := 0
	for _, text := range t {
		n += 48 + len(text)
	}
	return n
}

// readTasks returns the task of each row, or nil if none is known, and the episode's caption.
func (l *loader) readTasks(ctx context.Context) (tasks []string, caption string, err error) {
	indices, err := l.table.numbers(ctx, "task_index")
	if dataset.IsTransient(err) { // any other failure shows in lowdim
		return nil, "", err
	}
	texts, err := l.readTaskTexts(ctx)
	if dataset.IsTransient(err) && !errors.Is(err, fs.ErrNotExist) {
		return nil, "", err
	} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
		l.faults = append(l.faults, dataset.Caution(err))
	}
	only := l.meta.caption // which is every row's task, if it is just one
	if strings.Contains(only, "\n") {
		only = ""
	}
	tasks = slices.Repeat([]string{only}, len(l.table.rows))
	for i, index := range indices {
		tasks[i] = cmp.Or(texts[index], only)
	}
	var distinct []string
	for _, task := range slices.Compact(slices.Clone(tasks)) {
		if task != "" && !slices.Contains(distinct, task) {
			distinct = append(distinct, task)
		}
	}
	if distinct == nil {
		tasks = nil
	}
	return tasks, cmp.Or(l.meta.caption, strings.Join(distinct, "\n")), nil
}

func (d *folder) tasksFile() (dataset.File, error) {
	if d.info.shared {
		return d.root.Join("meta", "tasks.parquet").File()
	}
	return d.root.Join("meta", "tasks.jsonl").File()
}

func (d *folder) readTaskTexts(ctx context.Context) (taskTexts, error) {
	each := eachLine
	if d.info.shared {
		each = d.eachRow
	}
	file, err := d.tasksFile()
	if err != nil {
		return nil, err
	}
	return d.tasks.Get(ctx, file.ID(), func(ctx context.Context) (taskTexts, error) {
		texts := taskTexts{}
		return texts, each(ctx, file, func(row *metaRow) {
			// pandas gives this name to an index that has none.
			texts[row.number("task_index")] = cmp.Or(row.lines("task"), row.lines("__index_level_0__"))
		})
	})
}
