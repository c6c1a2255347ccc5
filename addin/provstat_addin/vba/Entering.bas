' Entering, freezing and relinking formulas. Cells are Objects where they are asked about spills,
' so that this compiles in an Excel that has no dynamic arrays.
Option Explicit
Option Private Module

' With no dynamic arrays, the formula fills the whole block.
Public Sub EnterFormula(ByVal block As Object, ByVal text As String)
    If InOldArray(block.Cells(1, 1)) Then
        block.Cells(1, 1).CurrentArray.FormulaArray = text
    ElseIf CanSpill(block.Cells(1, 1)) Then
        block.Cells(1, 1).Formula2 = text
    ElseIf block.Count > 1 Then
        block.FormulaArray = text
    Else
        block.Formula = text
    End If
End Sub

' The sheet, cells and text of each formula that holds one of the texts, and whether it is protected
' or an error. A sheet with hidden formulas is given once with no cells.
Public Function FormulasWith(ByVal book As Workbook, ByVal texts As String) As Variant
    Dim found As New Collection, sheet As Worksheet, cell As Object, anyHidden As Boolean
    For Each sheet In book.Worksheets
        anyHidden = False
        For Each cell In CellsWith(sheet, Split(texts, "/"), anyHidden)
            If cell.Address = Filled(cell).Cells(1, 1).Address Then found.Add Array(sheet.Name, Filled(cell).Address, FormulaOf(cell), sheet.ProtectContents, IsError(cell.Value2))
        Next cell
        If anyHidden Then found.Add Array(sheet.Name, "", "", True, False)
    Next sheet
    FormulasWith = Listed(found)
End Function

' Cell by cell, because Excel misplaces an array that is written over filtered rows.
Public Sub Freeze(ByVal block As Range)
    Dim values As Variant, kept As Variant, i As Long, j As Long
    values = block.Value2
    If InOldArray(block.Cells(1, 1)) Then block.ClearContents
    For i = 1 To block.Rows.Count
        For j = 1 To block.Columns.Count
            If IsArray(values) Then kept = values(i, j) Else kept = values
            If VarType(kept) = vbString Then kept = IIf(kept = "", Empty, "'" & kept)
            block.Cells(i, j).Value2 = kept
        Next j
    Next i
End Sub

' The paths of the files that a workbook links to.
Public Function LinksOf(ByVal book As Workbook) As Variant
    LinksOf = book.LinkSources(xlExcelLinks)
    If Not IsArray(LinksOf) Then LinksOf = Array()
End Function

Public Sub Relink(ByVal book As Workbook, ByVal link As String)
    If link <> ThisWorkbook.FullName Then book.ChangeLink link, ThisWorkbook.FullName, xlLinkTypeExcelLinks
End Sub

' Retail Excel 2019 has both members, and raises an error for Formula2.
Private Function CanSpill(ByVal cell As Object) As Boolean
    Dim probe As Variant
    On Error GoTo older
    probe = cell.Formula2
    probe = cell.HasSpill
    CanSpill = True
older:
End Function

Private Function InSpill(ByVal cell As Object) As Boolean
    If CanSpill(cell) Then InSpill = cell.HasSpill
End Function

Private Function InOldArray(ByVal cell As Object) As Boolean
    InOldArray = cell.HasArray And Not InSpill(cell)
End Function

Private Function Filled(ByVal cell As Object) As Range
    Set Filled = cell
    If InSpill(cell) Then Set Filled = cell.SpillParent.SpillingToRange
    If InOldArray(cell) Then Set Filled = cell.CurrentArray
End Function

Private Function FormulaOf(ByVal cell As Object) As String
    If CanSpill(cell) Then FormulaOf = cell.Formula2 Else FormulaOf = cell.Formula
End Function
