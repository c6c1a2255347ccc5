' Bringing sheets into a workbook, and refreshing an old sheet from a new one. A sheet that is
' refreshed is still the same sheet, so nothing that points at it is broken.
Option Explicit
Option Private Module

' Each sheet of the file takes the next name, and goes after the next anchor, or first if that is "".
Public Sub CopyIn(ByVal book As Workbook, ByVal path As String, ByVal sheetNames As String, ByVal anchors As String)
    Dim source As Workbook, anchor As String, i As Long, problem As String
    Set source = Workbooks.Open(path, AddToMru:=False)
    On Error GoTo failed
    For i = 1 To source.Sheets.Count
        anchor = Split(anchors & "/", "/")(i - 1)
        If anchor = "" Then source.Sheets(i).Copy Before:=book.Sheets(1) Else source.Sheets(i).Copy After:=book.Sheets(anchor)
        book.ActiveSheet.Name = Split(sheetNames, "/")(i - 1)
    Next i
    source.Close False
    Exit Sub
failed:
    problem = Err.Description
    source.Close False
    Err.Raise 1004, Description:=problem
End Sub

' The addresses run from the header to the last row. Only the columns listed take new formats.
Public Sub RefreshTable(ByVal stale As Worksheet, ByVal fresh As Worksheet, ByVal was As String, ByVal address As String, ByVal restyled As String)
    Dim before As Variant, after As Variant, j As Variant, table As Range
    before = BoundsOf(stale.Range(was))
    after = BoundsOf(fresh.Range(address))
    Application.CutCopyMode = False ' or Insert would paste what the user had copied
    If stale.FilterMode Then stale.ShowAllData
    stale.Range(was).EntireRow.Hidden = False
    ' Rows that are added inside a range stretch every formula, chart and PivotTable over it.
    If after(2) > before(2) And before(2) > before(0) Then stale.Rows(before(2) & ":" & (after(2) - 1)).Insert
    If after(2) < before(2) Then stale.Rows((after(2) + 1) & ":" & before(2)).Clear
    If after(0) > 1 Then
        stale.Rows("1:" & (after(0) - 1)).Clear
        fresh.Rows("1:" & (after(0) - 1)).Copy stale.Rows("1:" & (after(0) - 1))
    End If
    If after(3) < before(3) Then CellsBetween(stale, after(0), after(3) + 1, after(2), before(3)).Clear
    Set table = stale.Range(address)
    ' Assigning the values would turn 010001 into a number.
    fresh.Range(address).Copy
    table.PasteSpecial xlPasteValues
    Application.CutCopyMode = False
    For Each j In Split(restyled, "/")
        fresh.Range(address).Columns(CLng(j)).Copy table.Columns(CLng(j))
        stale.Columns(CLng(j)).Hidden = fresh.Columns(CLng(j)).Hidden
    Next j
    If restyled <> "" Then stale.Rows(after(0)).RowHeight = fresh.Rows(after(0)).RowHeight
    For j = 1 To after(3)
        If Not stale.Columns(j).Hidden And stale.Columns(j).ColumnWidth < fresh.Columns(j).ColumnWidth Then stale.Columns(j).ColumnWidth = fresh.Columns(j).ColumnWidth
    Next j
    If stale.AutoFilterMode Then
        stale.AutoFilterMode = False
        table.AutoFilter
    End If
End Sub

' Drawings are copied with their cells, but a chart still draws on the sheet that it came from.
Public Sub RefreshPage(ByVal stale As Worksheet, ByVal fresh As Worksheet, ByVal moves As String, ByVal pageBreaks As String)
    Dim item As Object, plotted As Object, withCells As Boolean
    For Each item In DrawingsOn(stale)
        item.Delete
    Next item
    If moves <> "" Then MoveCells stale, Split(moves, "/"), stale.UsedRange.Columns.Count + fresh.UsedRange.Columns.Count
    stale.Cells.Clear
    withCells = Application.CopyObjectsWithCells
    Application.CopyObjectsWithCells = True
    fresh.Cells.Copy stale.Cells
    Application.CopyObjectsWithCells = withCells
    If DrawingsOn(stale).Count <> DrawingsOn(fresh).Count Then Err.Raise 1004, Description:="Its charts were not copied."
    For Each item In stale.ChartObjects
        For Each plotted In item.Chart.SeriesCollection
            plotted.Formula = Replace(plotted.Formula, fresh.Name & "!", "'" & Replace(stale.Name, "'", "''") & "'!")
        Next plotted
    Next item
    PrintAlike stale, fresh, pageBreaks
End Sub

' A move is written as B7>B9. Whatever points at a cell follows it when it is cut. All go by way of
' a spare column, because whatever points at a cell that is cut over becomes #REF!.
Private Sub MoveCells(ByVal sheet As Worksheet, ByVal moves As Variant, ByVal spare As Long)
    Dim i As Long
    sheet.UsedRange.UnMerge
    For i = 0 To UBound(moves)
        sheet.Range(Split(moves(i), ">")(0)).Cut sheet.Cells(i + 1, spare)
    Next i
    For i = 0 To UBound(moves)
        sheet.Cells(i + 1, spare).Cut sheet.Range(Split(moves(i), ">")(1))
    Next i
End Sub

' These fail where no printer is installed, and then do not matter.
Private Sub PrintAlike(ByVal stale As Worksheet, ByVal fresh As Worksheet, ByVal pageBreaks As String)
    Dim lastRow As Variant
    On Error Resume Next
    stale.PageSetup.PrintArea = fresh.PageSetup.PrintArea
    stale.ResetAllPageBreaks
    For Each lastRow In Split(pageBreaks, "/")
        stale.Rows(CLng(lastRow) + 1).PageBreak = xlPageBreakManual
    Next lastRow
End Sub

' With alerts on, Excel asks before a PivotTable grows over other cells.
Public Sub RefreshPivot(ByVal pivot As PivotTable)
    Dim refreshed As Boolean
    Application.DisplayAlerts = True
    On Error Resume Next
    refreshed = pivot.RefreshTable
    On Error GoTo 0
    Application.DisplayAlerts = False
    If Not refreshed Then Err.Raise 1004, Description:="It was not refreshed."
End Sub
