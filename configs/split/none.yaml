# Every row trains, so nothing is scored on unseen rows.
name: none
