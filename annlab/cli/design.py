"""Plan an experiment, and write its run sheet. It needs no data.

  annlab design "factors.pH=[3,9]" "factors.dose=[0.5,2.5]" responses=removal output=plan.xlsx
  annlab design kind=optimal runs=14 "factors.a=[0,8]" "factors.b=[0,8]" "constraints=a + b <= 10"
  annlab design input=plan.xlsx runs=6 output=more.xlsx

  factors.NAME  a range, [3,9]; three or more levels, [7,28,90]; or categories, [Fe,Cu]
  responses     a name or a list: the empty columns for what you will measure
  kind          auto               chooses from the factors and runs, and says why (the default)
                factorial          every combination, or with fewer runs the best fraction
                screening          definitive or Plackett-Burman: which of many factors matter
                central_composite  a quadratic surface; axial=rotatable, face or inscribed
                box_behnken        a quadratic surface, with no run at a corner
                mixture            components that add up to a total
                space_filling      runs spread evenly, for a response of any shape
                optimal            any number of runs, any constraints and categories
  runs          how many, with the centre runs; given input, how many to add
  centre        how many of them are at the centre, to measure the pure error
  constraints   a formula or a list, such as "constraints=[a + b + c = 100, a <= 2 * b]"
  model         what an optimal design is best for: linear, interactions or quadratic
  criterion     D for precise coefficients (the default), or I for precise predictions
  input         a table to add runs to; without factors, they are read from it. Also: sheet
  output        .xlsx, .csv, .tsv or .parquet; the sheet is printed too
  overwrite     true replaces a file that annlab did not write, or that was changed since (false)
  seed          of the run order and the search (0)

Quote a whole argument if it has spaces or brackets: "factors.Time (min)=[20,60]".
"""

from annlab.cli.arguments import parse
from annlab.settings.plan import PlanSettings

MOST_SHOWN = 60


def main(arguments: list[str]) -> None:
    settings = parse(PlanSettings, arguments)
    settings.check()

    from annlab.design import plan

    sheet = plan(**vars(settings))
    new = sheet.tail(sheet.attrs["runs"]).dropna(axis=1, how="all")
    most = MOST_SHOWN if settings.output else None
    print(new.to_string(index=False, max_rows=most, float_format="{:.12g}".format), end="\n\n")
    print(*sheet.attrs["notes"], sep="\n")
    if not settings.output:
        print("To save the run sheet, add output=plan.xlsx.")
